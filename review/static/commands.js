// One table of commands drives the keys, the buttons and the help.
//
// A command is {keys, help, run(event), enabled?(), repeats?, anywhere?}. Commands come in groups
// {title, active(), commands}, and the first active group with a key or a name takes it, once its turn has come.

import { $, h } from "./dom.js";
import { inTurn, isBusy } from "./turns.js";

const SHOWN = {
  ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", " ": "Space", Escape: "Esc", Delete: "Del",
  PageUp: "PgUp", PageDown: "PgDn", Digit: "1–9",
};
const kbd = (key) => h("kbd", {}, SHOWN[key] ?? (key.length === 1 ? key.toUpperCase() : key));

export function install(groups) {
  const entries = (some) => some.flatMap((group) => Object.entries(group.commands));
  const active = (matches) => entries(groups.filter((group) => group.active())).find(matches)?.[1];
  const usable = (command) => Boolean(command && (!command.enabled || command.enabled()));
  const byName = (name) => ([own]) => own === name;
  const buttons = [...document.querySelectorAll("[data-command]")];

  const ask = (matches, event) => inTurn(() => {
    const command = active(matches);
    return usable(command) && (command.repeats || !event.repeat) && command.run(event);
  }, { anywhere: active(matches)?.anywhere });

  addEventListener("keydown", (event) => {
    // By position, as Shift changes what a digit's key types. Where that is a command of its own, like "/", it wins.
    const typed = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const isKey = (key) => ([, { keys }]) => keys.includes(key);
    const key = /^Digit[1-9]$/.test(event.code) && !active(isKey(typed)) ? "Digit" : typed;
    const isBrowsers = ((event.ctrlKey || event.metaKey) && key !== "z") || (event.altKey && !active(byName("nudge")));
    const isElements = event.target.matches("select, input:not([type=checkbox])")
      || (key === "Enter" && event.target.matches("button:not(.card)"));
    if (isBrowsers || isElements || document.querySelector("dialog[open]") || !entries(groups).some(isKey(key))) return;
    event.preventDefault();
    if (!(event.repeat && isBusy())) ask(isKey(key), event);
  });

  for (const button of buttons) {
    const name = button.dataset.command;
    const [, { keys, help }] = entries(groups).find(byName(name));
    button.title = help;
    button.append(kbd(keys[0]));
    button.onclick = (event) => ask(byName(name), event);
  }
  // Otherwise Enter would press a clicked button again.
  addEventListener("click", ({ target, detail }) => detail && target.closest("button:not(.card)")?.blur());
  addEventListener("turned", () => buttons.forEach((button) => (button.disabled = !usable(active(byName(button.dataset.command))))));

  $("help").onclick = () => $("help").close();
  $("help").append(...groups.flatMap(({ title, commands }) => [
    h("h2", {}, title),
    h("dl", {}, ...Object.values(commands).flatMap(({ keys, help }) => [h("dt", {}, ...keys.map(kbd)), h("dd", {}, help)])),
  ]));
}
