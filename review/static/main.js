// The page as a whole: the actions that reach beyond one video, and the table of commands.

import { get, post } from "./api.js";
import { install } from "./commands.js";
import { $, counted, say } from "./dom.js";
import { FILTERS, chooseClass, watchCut } from "./overview.js";
import { canUndo, cut, move, pin, saving, undo } from "./saving.js";
import { Screen, placeInAddress } from "./screen.js";
import { first, last } from "./tubes.js";
import { inTurn, isBusy } from "./turns.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const LOOK_EVERY = 2000;

const screen = new Screen();
const { grid, editor } = screen;
const { player } = editor;
const anywhere = { anywhere: true };
let solves = 0;
let typed = "";

const after = (items, item, step) => items.at((items.indexOf(item) + step) % items.length);
const labels = (test = () => true) => screen.overview.classes.filter(test).map(({ label }) => label);
const dueLabels = () => labels(({ due }) => due);
const otherLabels = () => labels(({ label }) => !screen.card.labels.includes(label));

async function decide(instances) {
  await editor.commit(() => instances);
  await screen.step(1);
}

async function decideCard(accepted) {
  await grid.decide(accepted);
  if (!grid.current && screen.place.page < screen.pages) await screen.go({ page: screen.place.page + 1 });
}

/** A solve takes no turn, so that the work goes on meanwhile. With `listChanged`, the grid then shows what it changed. */
async function solve(some, listChanged = false) {
  const { place } = screen;
  const names = some.length > 3 ? `${some.length} classes` : some.join(", ");
  solves += 1;
  if (listChanged) say(`Solving ${names}…`);
  const solved = post("solve", { labels: some });
  await solved.catch(() => {});
  await inTurn(async () => {
    solves -= 1;
    const { changed } = await solved;
    const hasStayed = ["label", "page", "video"].every((part) => screen.place[part] === place[part]);
    if (listChanged && hasStayed && place.video === null) await screen.list({ show: changed[place.label] ? "changed" : "all" });
    else await screen.reload();
    const count = Object.values(changed).reduce((sum, own) => sum + own, 0);
    if (listChanged) say(`Solved ${names}: ${counted(count, "other video")} changed.`);
  }, anywhere);
}

/** A video that was solved with its pin has no tube of the solver's own to go back to. */
function solveIfUnpinned(card) {
  if (card && !card.reviewed && (card.unsolved || solves)) solve([card.label]);
}

async function unpin() {
  await saving(() => pin({ ...editor.video }, null));
  await screen.reload();
  solveIfUnpinned(screen.card);
}

async function takeBack() {
  const { video, label } = await saving(undo);
  await screen.go({ label, video: editor.video && video }, { reload: true, at: video ?? undefined });
  say(`Undid the last edit of ${video ?? label}.`);
  if (video === null) solve([label]);
  else if (screen.card?.id === video) solveIfUnpinned(screen.card);
}

async function moveTo(label) {
  if (label === null) return;
  const { card, order } = screen;
  const next = order[order.indexOf(card.id) + 1];
  await saving(() => move(card, card.label, label));
  await screen.go({ video: (editor.video && next) ?? null }, { reload: true, at: next });
  say(`Moved ${card.id} to ${label}.`);
}

const command = (keys, help, run, ...more) => Object.assign({ keys, help, run }, ...more);
const held = { repeats: true };
const when = (enabled) => ({ enabled });
const withInstance = when(() => editor.instance);
const withCard = when(() => grid.current);
const withClass = when(() => screen.chosen);

const placing = {
  nudge: command(Object.keys(ARROWS), "Move; Shift resizes, Alt by single pixels", (event) => editor.nudgeDraft(...ARROWS[event.key], event), held),
  place: command(["Enter"], "Place the box", () => editor.place(editor.draft)),
  accept: command(["a"], "Accept what is shown, and go on", () => editor.place(editor.draft).then(() => screen.step(1))),
  cancel: command(["Escape"], "Cancel", () => editor.setDraft(null)),
};

const editing = {
  accept: command(["a"], "Accept what is shown, and go on", () => decide(editor.video.instances), withInstance),
  reject: command(["x"], "No action of this class here, and go on", () => decide([])),
  next: command(["n"], "Next video", () => screen.step(1), anywhere),
  previous: command(["p"], "Previous video", () => screen.step(-1), anywhere),
  play: command([" "], "Play or pause", () => void (player.playing ? player.pause() : player.play())),
  seek: command(["ArrowLeft", "ArrowRight"], "One frame; ten with Shift", ({ key, shiftKey }) => editor.seek(player.wanted + ARROWS[key][0] * (shiftKey ? 10 : 1)), held),
  jump: command(["Home", "End"], "To the instance's start or end", ({ key }) => editor.seek((key === "Home" ? first : last)(editor.instance)), withInstance),
  lost: command(["l"], "To where the actor was lost", () => editor.seekLost(), when(() => editor.instance?.lost?.length)),
  select: command(["ArrowUp", "ArrowDown"], "Select another instance", ({ key }) => editor.select(after([...editor.video.instances.keys()], editor.selected, ARROWS[key][1])), withInstance),
  pick: command(["Digit"], "Take a runner-up instead; with Shift, as well", ({ code, shiftKey }) => editor.pick(Number(code.at(-1)) - 1, shiftKey)),
  start: command(["i"], "Start the instance on this frame", () => editor.setEnd("first"), withInstance),
  end: command(["o"], "End the instance on this frame", () => editor.setEnd("last"), withInstance),
  adjust: command(["m"], "Move or resize the box", () => editor.beginDraft("adjust"), withInstance),
  redraw: command(["r"], "Start again, around someone else", () => editor.beginDraft("redraw"), withInstance),
  add: command(["d"], "Draw another instance; or Shift and drag", () => editor.beginDraft("add")),
  remove: command(["Delete", "Backspace"], "Delete the instance", () => editor.remove(), withInstance),
  keyframe: command(["k"], "Hold this box still while others move, or free it", () => editor.toggleKeyframe(), withInstance),
  alone: command(["f"], "Move boxes on their own frame only", () => $("alone").click()),
  unpin: command(["u"], "Unpin: hand the video back to the solver", unpin, when(() => editor.video.pin)),
  close: command(["Escape"], "Back to the grid", () => screen.close(), anywhere),
};

const browsing = {
  move: command(Object.keys(ARROWS), "Choose a video", ({ key }) => grid.move(...ARROWS[key]), held),
  open: command(["Enter"], "Open it", () => screen.go({ video: grid.current.id }), withCard),
  acceptCard: command(["a"], "Accept it", () => decideCard(true), when(() => grid.current?.runs.length)),
  rejectCard: command(["x"], "No action of this class in it", () => decideCard(false), withCard),
  previousPage: command(["PageUp"], "Previous page", () => screen.go({ page: screen.place.page - 1 }), when(() => screen.place.page > 1)),
  nextPage: command(["PageDown"], "Next page", () => screen.go({ page: screen.place.page + 1 }), when(() => screen.place.page < screen.pages)),
  turnClass: command(["n", "p"], "Next or previous class", ({ key }) => screen.list({ label: after(labels(), screen.place.label, key.toLowerCase() === "n" ? 1 : -1) }), withClass, anywhere),
  filter: command(["f"], "Next filter", () => screen.list({ show: after(Object.keys(FILTERS), screen.place.show, 1) }), withClass, anywhere),
  search: command(["/"], "Search by name", () => $("search").select(), anywhere),
};

const general = {
  relabel: command(["c"], "Move the video to another class", async () => moveTo(await chooseClass(otherLabels(), screen.card.suggested)), when(() => screen.card && otherLabels().length)),
  suggested: command(["g"], "Move it to the suggested class", () => moveTo(screen.card.suggested), when(() => screen.card?.suggested)),
  undo: command(["z"], "Undo the last edit", takeBack, when(canUndo), anywhere),
  solve: command(["s"], "Solve the class again with its pins", () => void solve([screen.place.label], true), when(() => screen.chosen && !solves)),
  solveAll: command(["e"], "Solve every class that needs it", () => void solve(dueLabels(), true), when(() => dueLabels().length && !solves), anywhere),
  help: command(["?"], "Show the keys", () => $("help").showModal(), anywhere),
};

install([
  { title: "While placing a box", active: () => editor.draft, commands: placing },
  { title: "In a video", active: () => editor.video && !editor.draft, commands: editing },
  { title: "In the grid", active: () => !editor.video, commands: browsing },
  { title: "In both", active: () => !editor.draft, commands: general },
]);

watchCut((duration) => inTurn(async () => {
  const { label } = screen.place;
  await saving(() => cut(label, duration)).finally(() => screen.reload());
  solve([label], true);
}));

$("search").oninput = ({ target }) => {
  typed = target.value.trim();
  // Only the latest text is looked for, and one search is one step for the Back button.
  inTurn(() => typed !== screen.place.search && screen.list({ search: typed }, { replace: screen.place.search !== "" }), anywhere);
};
$("search").addEventListener("keydown", ({ key, target }) => ["Enter", "ArrowDown"].includes(key) && target.blur());

/** Catch up with the project, whoever changed it. The user's own keys go first. */
async function look() {
  const stamp = await get("stamp").catch(() => screen.overview.stamp);
  if (stamp === screen.overview.stamp || solves) return;
  // The server keeps this answer, so in a large project no key has to wait for it.
  await get("classes").catch(() => {});
  if (stamp !== screen.overview.stamp && !isBusy() && !solves) inTurn(() => screen.reload(), anywhere);
}

addEventListener("edited", () => inTurn(() => {}).then(look));
setInterval(() => document.hidden || look(), LOOK_EVERY);
addEventListener("focus", look);
addEventListener("unhandledrejection", ({ reason }) => say(reason.message, true));
addEventListener("beforeunload", (event) => isBusy() && $("saving").textContent === "Saving…" && event.preventDefault());

function goToAddress() {
  const place = placeInAddress();
  inTurn(() => screen.go(place, { reload: true, replace: true }), anywhere);
}

addEventListener("popstate", goToAddress);
goToAddress();
