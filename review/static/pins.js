// Saving and undoing. Edits reach the server at once, and in the order they were made.

import { get, post } from "./api.js";
import { $, say } from "./dom.js";

const history = [];
let queue = Promise.resolve();
let unsaved = 0;

export const settled = () => queue;
export const canUndo = () => history.length > 0 || unsaved > 0;

/** A video as it stands after every edit so far. */
export async function load(id) {
  await queue;
  return get("video", { video: id });
}

/** Pin these instances, or unpin with null. Brings `video.pin`, `.revision` and `.card` up to date. */
export function save(video, instances) {
  const tubes = instances?.map(({ label, rows, placed }) => ({ label, exact: rows, placed }));
  return enqueue(async () => {
    const saved = await post("pin", { video: video.id, pin: tubes ? { tubes } : null, replaces: video.revision });
    if (saved.revision !== video.revision) history.push({ video: video.id, pin: video.pin, replaces: saved.revision });
    Object.assign(video, saved);
  });
}

/** Take back the last edit. Resolves to its video's id, if there was one. */
export function undo() {
  return enqueue(async () => {
    const step = history.pop();
    if (step) await post("pin", step);
    return step?.video;
  });
}

function enqueue(job) {
  unsaved += 1;
  $("saving").textContent = "Saving…";
  say("");
  const result = queue.then(job);
  const finish = (text) => {
    unsaved -= 1;
    if (!unsaved) $("saving").textContent = text;
    dispatchEvent(new Event("pinned"));
  };
  queue = result.then(() => finish("Saved"), () => finish("Not saved"));
  return result;
}

addEventListener("beforeunload", (event) => {
  if (unsaved) event.preventDefault();
});
