// Building elements. Text only ever enters as text nodes, so no name can become markup.

// A pointer that moves no further than this, in pixels of the screen, has clicked.
export const SLIP = 5;
// Names mostly differ in this many last letters.
const ENDING = 12;

export const $ = (id) => document.getElementById(id);
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const percent = (share) => `${100 * share}%`;

/** `h("span.name", {title, style, onclick}, ...children)`; children that are false or null are left out. */
export function h(selector, { style = {}, ...attributes } = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children.filter((child) => child !== false && child !== null));
  return element;
}

/** A name that loses its middle where there is no room. */
export function shortened(text) {
  const letters = [...text];
  const parts = [letters.slice(0, -ENDING), letters.slice(-ENDING)];
  return h("span.name", { title: text }, ...parts.map((part) => h("span", {}, part.join(""))));
}

export const counted = (count, noun) => `${count || "no"} ${noun}${count === 1 ? "" : "s"}`;
export const note = (text) => h("p.quiet", {}, text);

/** Replace the children, or show `empty` if there are none. */
export function fill(element, children, empty) {
  element.replaceChildren(...(children.length ? children : [note(empty)]));
}

/** Follow a pointer that has just gone down on `element`. `done` learns whether it moved and was not cancelled. */
export function drag(element, down, move, done) {
  let moved = false;
  element.setPointerCapture(down.pointerId);
  element.onpointermove = (event) => {
    moved ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > SLIP;
    if (moved) move(event);
  };
  element.onpointerup = element.onpointercancel = (event) => {
    element.onpointermove = element.onpointerup = element.onpointercancel = null;
    done(moved && event.type === "pointerup");
  };
}

export function say(text, isError = false) {
  $("message").textContent = text;
  $("message").classList.toggle("error", isError);
}
