// Every change to the project, and the way back from each. Call these in turn.

import { post } from "./api.js";
import { $, say } from "./dom.js";

// The server's answer when a pin is no longer the one that the page saw.
const CHANGED_ELSEWHERE = 412;
// Each step is {label, video, request}: where the change was made, and the request that takes it back.
const steps = [];

export const canUndo = () => steps.length > 0;

/** Run an edit, from its first request to its last, and say whether it was saved. */
export async function saving(edit) {
  $("saving").textContent = "Saving…";
  say("");
  try {
    const result = await edit();
    $("saving").textContent = "Saved";
    return result;
  } catch (error) {
    $("saving").textContent = "Not saved";
    throw new Error(`Not saved: ${error.message}`);
  } finally {
    dispatchEvent(new Event("edited"));
  }
}

/** Pin these instances in the video's class, or unpin with null. Brings `video.pin` and `.card` up to date. */
export async function pin(video, instances) {
  const place = { video: video.id, label: video.label };
  const tubes = instances?.map(({ rows, placed, followed }) => ({ exact: rows, placed, followed }));
  const saved = await post("pin", { ...place, pin: tubes ? { tubes } : null, replaces: video.card.revision });
  if (saved.card.revision !== video.card.revision) {
    steps.push({ ...place, request: ["pin", { ...place, pin: video.pin, replaces: saved.card.revision }] });
  }
  Object.assign(video, saved);
}

/** Put a video in the class `to` instead of `label`. */
export async function move(video, label, to) {
  const { before } = await post("relabel", { video: video.id, labels: video.labels.map((own) => (own === label ? to : own)) });
  steps.push({ video: video.id, label, request: ["relabel", { video: video.id, labels: before }] });
}

/** Say how long the action of a class lasts. */
export async function cut(label, duration) {
  const { before } = await post("duration", { label, duration });
  steps.push({ video: null, label, request: ["duration", { label, duration: before }] });
}

/** Take back the last change, and resolve to its step. If that fails, the step stays for another try, if it can have one. */
export async function undo() {
  await post(...steps.at(-1).request).catch((error) => {
    if (error.status === CHANGED_ELSEWHERE) steps.pop();
    throw error;
  });
  return steps.pop();
}
