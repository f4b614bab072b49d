// Whatever the user does waits its turn, so that each action finds the page as the one before left it.

import { say } from "./dom.js";

let queue = Promise.resolve();
let waiting = 0;
let scene = 0;

export const isBusy = () => waiting > 0;

/** Call when other videos or tubes come on screen. What the user asked for before was not meant for them. */
export function newScene() {
  scene += 1;
}

/** Run `job` after all earlier ones. It is dropped if the scene changes first, unless it is good `anywhere`. */
export function inTurn(job, { anywhere = false } = {}) {
  const seen = scene;
  waiting += 1;
  document.body.ariaBusy = "true";
  queue = queue
    .then(() => (anywhere || seen === scene) && job())
    .catch((error) => say(error.message, true))
    .finally(() => {
      waiting -= 1;
      document.body.ariaBusy = String(isBusy());
      dispatchEvent(new Event("turned"));
    });
  return queue;
}
