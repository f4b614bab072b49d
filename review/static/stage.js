// The boxes over the picture, and moving, resizing and drawing them with the pointer.

import { colour } from "./cards.js";
import { $, SLIP, drag, h, percent } from "./dom.js";
import { boxAt, fitted, isLost, slid } from "./tubes.js";
import { inTurn } from "./turns.js";

// Each grip: the sides of x1, y1, x2, y2 that it moves, where it sits, and its cursor.
const GRIPS = [
  ["01", 0, 0, "nwse"], ["1", 0.5, 0, "ns"], ["12", 1, 0, "nesw"], ["2", 1, 0.5, "ew"],
  ["23", 1, 1, "nwse"], ["3", 0.5, 1, "ns"], ["03", 0, 1, "nesw"], ["0", 0, 0.5, "ew"],
];

export function drawBoxes({ video, player, selected, draft, lit }) {
  const { width, height } = video;
  const box = (kind, corners, attributes, ...children) => {
    if (!corners) return [];
    const [x1, y1, x2, y2] = corners;
    const place = {
      left: percent(x1 / width), top: percent(y1 / height),
      width: percent((x2 - x1) / width), height: percent((y2 - y1) / height),
    };
    return [h(`div.box.${kind}`, { ...attributes, style: { ...place, ...attributes.style } }, ...children)];
  };
  const at = (tube) => boxAt(tube, player.frame);
  const grips = () => GRIPS.map(([sides, x, y, cursor]) => h(
    "span.grip",
    { "data-sides": sides, style: { left: percent(x), top: percent(y), cursor: `${cursor}-resize` } },
  ));
  $("boxes").replaceChildren(
    ...video.before.flatMap((tube) => box("before", at(tube), {}, h("b", {}, "before"))),
    ...video.runners_up.flatMap((tube, place) => box(place === lit ? "runner.lit" : "runner", at(tube), {}, h("b", {}, place + 1))),
    ...video.instances.flatMap((tube, place) => box(
      `instance${place === selected ? ".selected" : ""}${isLost(tube, player.frame) ? ".lost" : ""}`,
      at(tube),
      { "data-place": place, style: colour(place) },
      ...(place === selected ? grips() : []),
    )),
    ...box("draft", draft?.box, {}),
  );
}

export function watchStage(editor) {
  const stage = $("stage");
  stage.onpointerdown = (down) => {
    if (down.button !== 0) return;
    const { video, player, draft } = editor;
    const { left, top, width } = stage.getBoundingClientRect();
    const zoom = width / video.width;
    const point = ({ clientX, clientY }) => [(clientX - left) / zoom, ((clientY - top) / stage.clientHeight) * video.height];
    const asked = down.shiftKey ? "add" : draft?.purpose;
    const held = asked === "add" || asked === "redraw" ? null : down.target.closest(".instance");
    const sides = down.target.dataset.sides;
    const [x, y] = point(down);
    player.hold();
    const { frame } = player;
    const place = held && Number(held.dataset.place);
    const start = held && boxAt(video.instances[place], frame);
    if (held) inTurn(() => editor.select(place));
    const shape = ([toX, toY]) => {
      if (!start) return [x, y, toX, toY];
      if (!sides) return slid(start, toX - x, toY - y, video);
      return start.map((value, side) => value + (sides.includes(side) ? [toX - x, toY - y][side % 2] : 0));
    };
    const purpose = start ? "adjust" : asked === "add" || asked === "redraw" ? asked : "draw";
    let box;
    const move = (event) => editor.setDraft({ purpose, box: (box = fitted(shape(point(event)), video)) });
    // A line or a speck is a click that slipped.
    const isMeant = () => start || Math.min(box[2] - box[0], box[3] - box[1]) > Math.max(2 * SLIP / zoom, 2);
    const done = (moved) => {
      if (video !== editor.video) return;
      if (moved && isMeant()) inTurn(() => editor.place({ purpose, box }, frame));
      else editor.setDraft(draft && asked === "redraw" ? draft : null);
    };
    drag(stage, down, move, done);
  };
}
