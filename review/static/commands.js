// One table of commands drives the keys, the buttons and the help.
//
// A command is {keys, help, run(event), enabled?(), repeats?}. Commands come in groups {title, active(), commands},
// and the first active group with a key or a name takes it.

import { $, h } from "./dom.js";

const SHOWN = {
  ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", " ": "Space", Escape: "Esc", Delete: "Del",
  PageUp: "PgUp", PageDown: "PgDn", Digit: "1–9",
};
const kbd = (key) => h("kbd", {}, SHOWN[key] ?? (key.length === 1 ? key.toUpperCase() : key));

/** Returns the function that brings the buttons up to date. */
export function install(groups) {
  const active = () => groups.filter((group) => group.active()).flatMap((group) => Object.entries(group.commands));
  const named = (name) => active().find(([own]) => own === name)?.[1];
  const usable = (command) => Boolean(command && (!command.enabled || command.enabled()));
  const buttons = [...document.querySelectorAll("[data-command]")];

  addEventListener("keydown", (event) => {
    // By position, as Shift changes what a digit's key types.
    const key = /^Digit[1-9]$/.test(event.code) ? "Digit" : event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const isBrowsers = (event.ctrlKey || event.metaKey) && key !== "z";
    const pressesButton = key === "Enter" && event.target.matches("button");
    const command = active().find(([, { keys }]) => keys.includes(key))?.[1];
    if (!command || isBrowsers || pressesButton || $("help").open) return;
    event.preventDefault();
    if (usable(command) && (command.repeats || !event.repeat)) command.run(event);
  });

  for (const button of buttons) {
    const name = button.dataset.command;
    const { keys, help } = groups.find((group) => name in group.commands).commands[name];
    button.title = help;
    button.append(kbd(keys[0]));
    button.onclick = (event) => {
      // Otherwise Enter would press it again.
      button.blur();
      if (usable(named(name))) named(name).run(event);
    };
  }

  $("help").onclick = () => $("help").close();
  $("help").append(...groups.flatMap(({ title, commands }) => [
    h("h2", {}, title),
    h("dl", {}, ...Object.values(commands).flatMap(({ keys, help }) => [h("dt", {}, ...keys.map(kbd)), h("dd", {}, help)])),
  ]));

  return () => buttons.forEach((button) => (button.disabled = !usable(named(button.dataset.command))));
}
