// The page as a whole: moving between the grid and the editor, solving, and the table of commands.

import { post } from "./api.js";
import { install } from "./commands.js";
import { $, say } from "./dom.js";
import { Editor } from "./editor.js";
import { Grid } from "./grid.js";
import * as pins from "./pins.js";
import { first, last } from "./tubes.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const grid = new Grid(open, refresh);
const editor = new Editor(open, refresh);
const { player } = editor;
let solving = false;
// While the next video loads, a second key press must not land on the last one.
let opening = 0;

function refresh() {
  const { video } = editor;
  const { order } = grid.shown;
  $("overview").hidden = Boolean(video);
  $("editor").hidden = !video;
  $("place").textContent = order.includes(video?.id) ? `${order.indexOf(video.id) + 1} of ${order.length}` : "";
  $("solve").classList.toggle("due", Boolean(grid.classes.find(({ label }) => label === grid.label)?.due));
  // The address names what is on screen, so that a reload comes back to it.
  const place = { ...(grid.label !== null && { class: grid.label }), ...(video && { video: video.id }) };
  history.replaceState(null, "", `#${new URLSearchParams(place)}`);
  refreshButtons();
}

async function open(id) {
  opening += 1;
  try {
    document.activeElement.blur();
    await editor.open(id);
  } finally {
    opening -= 1;
    refresh();
  }
}

async function close() {
  const at = editor.video.id;
  editor.close();
  refresh();
  await grid.show({ at });
}

/** Go to another video, in the order that the grid had when it was left. */
function step(count) {
  const { order } = grid.shown;
  const id = order[order.indexOf(editor.video.id) + count];
  return id === undefined ? close() : open(id);
}

async function decide(instances) {
  opening += 1;
  await editor.commit(instances).finally(() => (opening -= 1));
  if (editor.video) await step(1);
}

async function undo() {
  const id = await pins.undo();
  if (id === undefined) return;
  await (editor.video ? open(id) : grid.show({ at: id }));
  say(`Undid the last edit of ${id}.`);
}

async function solve() {
  const { label } = grid;
  solving = true;
  refresh();
  try {
    await pins.settled();
    say(`Solving ${label}…`);
    const { changed } = await post("solve", { label });
    if (editor.video) await Promise.all([grid.show(), open(editor.video.id)]);
    else if (grid.label === label) await grid.show({ filter: changed ? "changed" : "all", page: 0 });
    say(`Solved ${label}: ${changed || "no"} other ${changed === 1 ? "video" : "videos"} changed.`);
  } finally {
    solving = false;
    refresh();
  }
}

const command = (keys, help, run, more) => ({ keys, help, run, ...more });
const held = { repeats: true };
const withInstance = { enabled: () => editor.instance };
const withCard = { enabled: () => grid.current };
const withClass = { enabled: () => grid.label !== null };

const placing = {
  nudge: command(Object.keys(ARROWS), "Move; Shift resizes, Alt by single pixels", (event) => editor.nudgeDraft(...ARROWS[event.key], event), held),
  place: command(["Enter"], "Place the box", () => editor.placeDraft()),
  cancel: command(["Escape"], "Cancel", () => editor.setDraft(null)),
};

const editing = {
  accept: command(["a"], "Accept what is shown, and go on", () => decide(editor.video.instances), withInstance),
  reject: command(["x"], "No action here, and go on", () => decide([])),
  next: command(["n"], "Next video", () => step(1)),
  previous: command(["p"], "Previous video", () => step(-1)),
  play: command([" "], "Play or pause", () => (player.playing ? player.pause() : player.play())),
  seek: command(["ArrowLeft", "ArrowRight"], "One frame; ten with Shift", ({ key, shiftKey }) => player.seek(player.wanted + ARROWS[key][0] * (shiftKey ? 10 : 1)), held),
  jump: command(["Home", "End"], "To the instance's start or end", ({ key }) => player.seek((key === "Home" ? first : last)(editor.instance)), withInstance),
  select: command(["ArrowUp", "ArrowDown"], "Select another instance", ({ key }) => {
    const count = editor.video.instances.length;
    editor.select((editor.selected + ARROWS[key][1] + count) % count);
  }, withInstance),
  pick: command(["Digit"], "Take a runner-up instead; with Shift, as well", ({ code, shiftKey }) => editor.pick(Number(code.at(-1)) - 1, shiftKey)),
  start: command(["i"], "Start the instance on this frame", () => editor.setEnd("first"), withInstance),
  end: command(["o"], "End the instance on this frame", () => editor.setEnd("last"), withInstance),
  adjust: command(["m"], "Move or resize the box", () => editor.beginDraft("adjust"), withInstance),
  redraw: command(["r"], "Redraw the box, around someone else", () => editor.beginDraft("redraw"), withInstance),
  add: command(["d"], "Draw another instance; or Shift and drag", () => editor.beginDraft("add")),
  remove: command(["Delete", "Backspace"], "Delete the instance", () => editor.remove(), withInstance),
  keyframe: command(["k"], "Hold this box still while others move, or free it", () => editor.toggleKeyframe(), withInstance),
  alone: command(["f"], "Move boxes on their own frame only", () => $("alone").click()),
  relabel: command(["c"], "Give the instance the video's next class", () => editor.relabel(), { enabled: () => editor.instance && editor.video.labels.length > 1 }),
  unpin: command(["u"], "Unpin: hand the video back to the solver", () => editor.unpin(), { enabled: () => editor.video.pin }),
  close: command(["Escape"], "Back to the grid", close),
};

const browsing = {
  move: command(Object.keys(ARROWS), "Choose a video", ({ key }) => grid.move(...ARROWS[key]), held),
  open: command(["Enter"], "Open it", () => open(grid.current.id), withCard),
  acceptCard: command(["a"], "Accept it", () => grid.decide(true), { enabled: () => grid.current?.runs.length }),
  rejectCard: command(["x"], "No action in it", () => grid.decide(false), withCard),
  previousPage: command(["PageUp"], "Previous page", () => grid.show({ page: grid.shown.page - 1 }), { enabled: () => grid.shown.page > 0 }),
  nextPage: command(["PageDown"], "Next page", () => grid.show({ page: grid.shown.page + 1 }), { enabled: () => grid.shown.page + 1 < grid.shown.pages }),
  turnClass: command(["n", "p"], "Next or previous class", ({ key }) => grid.turnClass(key.toLowerCase() === "n" ? 1 : -1), withClass),
  filter: command(["f"], "Next filter", () => grid.turnFilter(), withClass),
};

const anywhere = {
  undo: command(["z"], "Undo the last edit", undo, { enabled: pins.canUndo }),
  solve: command(["s"], "Solve the class again with its pins", solve, { enabled: () => grid.label !== null && !solving }),
  help: command(["?"], "Show the keys", () => $("help").showModal()),
};

const refreshButtons = install([
  { title: "While placing a box", active: () => editor.draft, commands: placing },
  { title: "In a video", active: () => editor.video && !opening, commands: editing },
  { title: "In the grid", active: () => !editor.video && !opening, commands: browsing },
  { title: "Anywhere", active: () => true, commands: anywhere },
]);

addEventListener("unhandledrejection", ({ reason }) => say(reason.message, true));
addEventListener("pinned", () => grid.loadClasses().catch(() => {}));

async function start() {
  const place = new URLSearchParams(location.hash.slice(1));
  await grid.show({ label: place.get("class") });
  if (place.has("video")) await open(place.get("video"));
}

start();
