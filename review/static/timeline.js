// The timeline: a lane for each instance, with ends to drag.

import { colour, extent } from "./cards.js";
import { $, clamp, drag, h, percent } from "./dom.js";
import { first, last, runs } from "./tubes.js";

export function drawRuler({ frames }) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(frames / 12, 1)));
  const step = [1, 2, 5, 10].map((factor) => factor * unit).find((size) => frames / size <= 12);
  const marks = Array.from({ length: Math.ceil(frames / step) }, (_, count) => count * step);
  $("ruler").replaceChildren(...marks.map((frame) => h("span", { style: { left: percent(frame / frames) } }, frame)));
}

/** `dragged` is the span that the selected instance has while one of its ends is held. */
export function drawLanes({ video: { frames, instances }, selected }, dragged) {
  const at = (frame) => ({ left: percent(frame / frames) });
  $("lanes").replaceChildren(...instances.map((instance, place) => {
    const shown = place === selected && dragged ? [dragged] : runs(instance);
    return h(
      place === selected ? "div.lane.selected" : "div.lane",
      { "data-place": place, style: colour(place) },
      ...shown.map((run) => h("i", { style: extent(run, frames) })),
      h("span.end", { "data-end": "first", title: "Drag the start", style: at(shown[0][0]) }),
      h("span.end", { "data-end": "last", title: "Drag the end", style: at(shown.at(-1)[1] + 1) }),
      ...instance.placed.map((frame) => h("span.placed", { style: at(frame + 0.5) })),
    );
  }));
}

export function drawPlayhead({ video, player }) {
  $("playhead").style.left = percent((player.frame + 0.5) / video.frames);
}

export function watchTimeline(editor) {
  const timeline = $("timeline");
  timeline.onpointerdown = (down) => {
    if (down.button !== 0) return;
    const { video, player } = editor;
    const frameAt = ({ clientX }) => {
      const { left, width } = timeline.getBoundingClientRect();
      return clamp(Math.floor(((clientX - left) / width) * video.frames), 0, video.frames - 1);
    };
    const [lane, end] = [down.target.closest(".lane"), down.target.dataset.end];
    if (lane) editor.select(Number(lane.dataset.place));
    if (!end) {
      player.seek(frameAt(down));
      return drag(timeline, down, (event) => player.seek(frameAt(event)), () => {});
    }
    const span = [first(editor.instance), last(editor.instance)];
    const side = end === "first" ? 0 : 1;
    player.seek(span[side]);
    const move = (event) => {
      span[side] = side ? Math.max(frameAt(event), span[0]) : Math.min(frameAt(event), span[1]);
      player.seek(span[side]);
      drawLanes(editor, span);
    };
    drag(timeline, down, move, (moved) => (moved ? editor.retime(...span) : drawLanes(editor)));
  };
}
