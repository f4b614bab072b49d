// What stands around the grid: progress, the classes, how the chosen one is cut, the filters, and skipped files.

import { badge } from "./cards.js";
import { $, counted, h } from "./dom.js";

export const FILTERS = { all: "All", open: "To check", reviewed: "Reviewed", changed: "Changed" };

/** `go(changes)` is called when the user chooses a class or a filter. */
export function drawOverview({ classes, videos, reviewed, skipped }, place, go) {
  Object.assign($("progress"), { max: videos, value: reviewed });
  $("reviewed").textContent = `${reviewed} of ${videos} reviewed`;
  $("classes").replaceChildren(...classes.map(({ label, reviewed, videos, due, counts }) => h(
    "button",
    { "aria-current": label === place.label, onclick: () => go({ label }) },
    h("span.class", {}, label),
    h("span.quiet", {}, place.search ? `${counts.all} found` : `${reviewed}/${videos}`),
    h("progress", { max: videos, value: reviewed }),
    due && h("span.needs", {}, "Needs solving"),
  )));
  const files = Object.entries(skipped);
  $("skipped").hidden = !files.length;
  $("skipped").firstElementChild.textContent = `${counted(files.length, "file")} skipped`;
  $("reasons").replaceChildren(...files.flatMap(([video, reason]) => [h("dt", {}, video), h("dd", {}, reason)]));

  const chosen = classes.find(({ label }) => label === place.label);
  $("solve").classList.toggle("due", Boolean(chosen?.due));
  $("timing").hidden = !chosen;
  if (!chosen) return;
  $("label").textContent = chosen.label;
  $("filters").replaceChildren(...Object.entries(FILTERS).map(([show, name]) => h(
    "button",
    { "aria-current": show === place.show, onclick: () => go({ show }) },
    `${name} `,
    h("span.quiet", {}, chosen.counts[show]),
  )));
  $("decision").replaceChildren(...(chosen.due ? [badge("due", "Needs solving")] : []), chosen.decision);
  if (document.activeElement !== $("seconds")) drawCut(chosen.duration);
}

function drawCut(duration) {
  const isSeconds = typeof duration === "number";
  $("cut").value = isSeconds ? "seconds" : duration;
  Object.assign($("seconds"), { hidden: !isSeconds, value: isSeconds ? duration : "" });
}

/** `onCut(duration)` is called with "auto", "whole" or seconds. */
export function watchCut(onCut) {
  const done = (field, duration) => {
    field.blur();
    onCut(duration);
  };
  $("cut").onchange = ({ target }) => {
    if (target.value !== "seconds") return done(target, target.value);
    $("seconds").hidden = false;
    $("seconds").focus();
  };
  $("seconds").onchange = ({ target }) => target.value && target.reportValidity() && done(target, target.valueAsNumber);
}

/** Let the user choose one of these classes. Resolves to it, or to null. */
export function chooseClass(labels, suggested) {
  const [dialog, list] = [$("mover"), $("targets")];
  list.replaceChildren(...labels.map((label) => new Option(label, label)));
  list.value = suggested ?? labels[0];
  dialog.returnValue = "";
  list.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    dialog.close("move");
  };
  list.ondblclick = $("confirm").onclick = () => dialog.close("move");
  $("dismiss").onclick = () => dialog.close();
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue ? list.value : null)));
}
