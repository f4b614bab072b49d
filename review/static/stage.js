// The boxes over the picture, and moving, resizing and drawing them with the pointer.

import { colour } from "./cards.js";
import { $, drag, h, percent } from "./dom.js";
import { boxAt, fitted, slid } from "./tubes.js";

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
      place === selected ? "instance.selected" : "instance",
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
    const { video, player } = editor;
    const point = ({ clientX, clientY }) => {
      const { left, top, width, height } = stage.getBoundingClientRect();
      return [((clientX - left) / width) * video.width, ((clientY - top) / height) * video.height];
    };
    const asked = down.shiftKey ? "add" : editor.draft?.purpose;
    const held = asked === "add" || asked === "redraw" ? null : down.target.closest(".instance");
    const sides = down.target.dataset.sides;
    const [x, y] = point(down);
    player.pause();
    if (held) editor.select(Number(held.dataset.place));
    const start = held && boxAt(editor.instance, player.frame);
    const shape = ([toX, toY]) => {
      if (!start) return [x, y, toX, toY];
      if (!sides) return slid(start, toX - x, toY - y, video);
      return start.map((value, side) => value + (sides.includes(side) ? [toX - x, toY - y][side % 2] : 0));
    };
    const purpose = start ? "adjust" : asked === "add" ? "add" : "redraw";
    drag(
      stage,
      down,
      (event) => editor.setDraft({ purpose, box: fitted(shape(point(event)), video) }),
      (moved) => (moved ? editor.placeDraft() : editor.setDraft(null)),
    );
  };
}
