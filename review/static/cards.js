// A video's card, with a moving preview that loads once it is in view.

import { address } from "./api.js";
import { h, percent, shortened } from "./dom.js";

// The same as in exchange/drawing.py, which paints the previews.
const COLOURS = ["#ffd60a", "#32d7ff", "#ff6ad5", "#7dff6a", "#ff9f43", "#b69cff"];
// A browser opens few connections, and frames and edits must not wait behind previews.
const AT_ONCE = 2;

export const colour = (place) => ({ "--colour": COLOURS[place % COLOURS.length] });
export const confidence = (value) => (value === null ? "" : value.toFixed(2));

/** Where the frames from `first` to `last` lie along a bar. */
export const extent = ([first, last], frames) => ({ left: percent(first / frames), width: percent((last + 1 - first) / frames) });

/** A bar with the runs of each tube. */
export function spans(tubes, frames, style = colour) {
  const marks = tubes.flatMap((runs, place) => runs.map((run) => h("i", { style: { ...extent(run, frames), ...style(place) } })));
  return h("span.spans", {}, ...marks);
}

export const badge = (kind, text) => h(`span.badge.${kind}`, {}, text);

export function badges({ reviewed, rejected, flagged, suggested, unsolved, waiting, change, runs }) {
  return [
    reviewed && (rejected ? badge("rejected", "No action") : badge("reviewed", "Reviewed")),
    waiting && Object.assign(badge("other", "Out of date"), { title: waiting }),
    unsolved && badge("due", "Not solved yet"),
    !reviewed && !unsolved && !runs.length && badge("flagged", "Nobody found"),
    !reviewed && flagged && runs.length > 0 && badge("flagged", `${suggested ?? "Other action"}?`),
    change !== null && badge("changed", `Changed: ${change.split(":")[0]}`),
  ].filter(Boolean);
}

export function card(video, figure, onclick) {
  const source = address("preview", { video: video.id, label: video.label, version: video.version });
  const image = h("img", { alt: "", "data-source": source });
  watcher.observe(image);
  const name = video.id.startsWith(`${video.label}/`) ? video.id.slice(video.label.length + 1) : video.id;
  return h(
    "button.card",
    { "data-video": video.id, onclick },
    image,
    h("span.badges", {}, ...badges(video)),
    spans(video.runs, video.frames),
    h("span.caption", {}, shortened(name), h("span.quiet", {}, figure)),
  );
}

const inView = new Set();
let loading = 0;

const watcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting) inView.add(target);
    else inView.delete(target);
  }
  loadMore();
});

function loadMore() {
  for (const image of inView) {
    if (loading >= AT_ONCE) return;
    inView.delete(image);
    watcher.unobserve(image);
    if (!image.isConnected) continue;
    loading += 1;
    image.onload = image.onerror = ({ type }) => {
      if (type === "error") image.alt = "No preview; open the video to see why";
      loading -= 1;
      loadMore();
    };
    image.src = image.dataset.source;
  }
}
