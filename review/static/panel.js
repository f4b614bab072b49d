// What stands beside the picture: instances, runners-up and neighbours.

import { post } from "./api.js";
import { card, colour, confidence, spans } from "./cards.js";
import { $, fill, h } from "./dom.js";
import { first, last, runs } from "./tubes.js";
import { inTurn } from "./turns.js";

export function drawPanel(editor) {
  const { video, selected } = editor;
  const row = (tube, mark, attributes) => h(
    "button.row",
    { title: Object.entries(tube.evidence ?? {}).map(([term, value]) => `${term} ${value.toFixed(2)}`).join(", "), ...attributes },
    mark,
    h("span", {}, `Frames ${first(tube)}–${last(tube)}`),
    h("span.quiet", {}, confidence(tube.confidence)),
    spans([runs(tube)], video.frames, () => ({})),
  );
  const instances = video.instances.map((tube, place) => row(tube, h("span.dot"), {
    style: colour(place),
    "aria-current": place === selected,
    onclick: () => inTurn(() => editor.select(place)),
  }));
  const runners = video.runners_up.map((tube, place) => row(tube, h("kbd", {}, place + 1), {
    onclick: (event) => inTurn(() => editor.pick(place, event.shiftKey)),
    onpointerenter: () => editor.light(place),
    onpointerleave: () => editor.light(null),
  }));
  const none = video.card.unsolved ? "Not solved yet. Solve the class, or draw" : "None. Draw";
  fill($("instances"), instances, `${none} a box around the actor to add one.`);
  fill($("runners"), runners, "None.");
}

let turn = 0;

/** Show the neighbours of the selected instance. `onOpen(id)` opens one. */
export async function drawNeighbours({ video, instance }, onOpen) {
  const own = ++turn;
  const show = (cards, empty) => own === turn && fill($("neighbours"), cards, empty);
  if (!instance) return show([], "None.");
  show([], "Looking…");
  try {
    const found = await post("neighbours", { video: video.id, label: video.label, rows: instance.rows });
    show(found.map((other) => card(other, other.weight.toFixed(2), () => onOpen(other.id))), "None.");
  } catch (error) {
    show([], error.message);
  }
}
