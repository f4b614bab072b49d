// The timeline: a lane for each instance, with ends to drag.

import { colour, extent } from "./cards.js";
import { $, clamp, drag, h, percent } from "./dom.js";
import { first, last, runs, runsOf } from "./tubes.js";
import { inTurn } from "./turns.js";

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
      ...runsOf(instance.lost ?? []).map((run) => h("i.lost", { title: "The actor was lost", style: extent(run, frames) })),
      h("span.end", { "data-end": "first", title: "Drag the start", style: at(shown[0][0]) }),
      h("span.end", { "data-end": "last", title: "Drag the end", style: at(shown.at(-1)[1] + 1) }),
      ...instance.placed.map((frame) => h("span.placed", { style: at(frame + 0.5) })),
    );
  }));
}

export function drawPlayhead({ video, player }) {
  $("playhead").style.left = percent((player.wanted + 0.5) / video.frames);
}

export function watchTimeline(editor) {
  const timeline = $("timeline");
  timeline.onpointerdown = (down) => {
    if (down.button !== 0) return;
    const { video } = editor;
    const frameAt = ({ clientX }) => {
      const { left, width } = timeline.getBoundingClientRect();
      return clamp(Math.floor(((clientX - left) / width) * video.frames), 0, video.frames - 1);
    };
    const seek = (frame) => inTurn(() => editor.seek(frame));
    const [lane, end] = [down.target.closest(".lane"), down.target.dataset.end];
    const place = lane && Number(lane.dataset.place);
    if (lane) inTurn(() => editor.select(place));
    if (!end) {
      seek(frameAt(down));
      return drag(timeline, down, (event) => seek(frameAt(event)), () => {});
    }
    const span = [first(video.instances[place]), last(video.instances[place])];
    const side = end === "first" ? 0 : 1;
    seek(span[side]);
    const move = (event) => {
      span[side] = side ? Math.max(frameAt(event), span[0]) : Math.min(frameAt(event), span[1]);
      seek(span[side]);
      drawLanes(editor, span);
    };
    const done = (moved) => video === editor.video && inTurn(() => (moved ? editor.retime(...span) : drawLanes(editor)));
    drag(timeline, down, move, done);
  };
}
