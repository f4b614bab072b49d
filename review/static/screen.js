// What is on screen, and the address that names it. A place is loaded whole before any of it is shown.

import { get } from "./api.js";
import { $, clamp, say } from "./dom.js";
import { Editor } from "./editor.js";
import { Grid } from "./grid.js";
import { FILTERS, drawOverview } from "./overview.js";
import { inTurn } from "./turns.js";

const START = { label: null, show: "all", search: "", page: 1, video: null };
// The names that the parts of a place have in the address.
const NAMES = { label: "class", show: "show", search: "search", page: "page", video: "video" };

function addressOf(place) {
  const parts = Object.entries(NAMES).filter(([part]) => place[part] !== START[part]);
  return `#${new URLSearchParams(parts.map(([part, name]) => [name, place[part]]))}`;
}

export function placeInAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const place = Object.fromEntries(Object.entries(NAMES).map(([part, name]) => [part, given.get(name) ?? START[part]]));
  return { ...place, show: Object.hasOwn(FILTERS, place.show) ? place.show : START.show, page: parseInt(place.page) || 1 };
}

export class Screen {
  place = START;
  overview = { classes: [], stamp: null, per_page: 1 };
  /** The videos in the list. Their order holds while the user goes through them, whatever is decided meanwhile. */
  order = [];
  #open = (video) => inTurn(() => this.go({ video }));
  grid = new Grid(this.#open);
  editor = new Editor(this.#open);

  get chosen() {
    return this.overview.classes.find(({ label }) => label === this.place.label);
  }

  get pages() {
    return Math.max(1, Math.ceil(this.order.length / this.overview.per_page));
  }

  /** The card of the video that is open, or else under the cursor. */
  get card() {
    return this.editor.video?.card ?? this.grid.current;
  }

  /** Start a list afresh, in the order of the moment. */
  list(changes, options) {
    return this.go({ page: 1, video: null, ...changes }, { reorder: true, ...options });
  }

  /** Show the same place as the project now has it. */
  reload(options) {
    return this.go({}, { reload: true, replace: true, ...options });
  }

  /** Open the video so many places on in the list, or go back to the grid if there is none. */
  step(count) {
    const place = this.order.indexOf(this.place.video);
    const video = place < 0 ? undefined : this.order[place + count];
    return video === undefined ? this.close() : this.go({ video });
  }

  close() {
    return this.go({ video: null }, { at: this.place.video });
  }

  /** `at` is the video to put the cursor on, on whichever page it is. `replace` makes no step for the Back button. */
  async go(changes, { at, replace = false, ...options } = {}) {
    try {
      const { place, overview, order, gone } = await this.#listed({ ...this.place, ...changes }, options);
      const size = overview.per_page;
      const wanted = order.includes(at) ? Math.floor(order.indexOf(at) / size) + 1 : place.page;
      place.page = clamp(wanted, 1, Math.max(1, Math.ceil(order.length / size)));
      const ids = place.video === null ? order.slice((place.page - 1) * size, place.page * size) : [];
      const cards = ids.length ? await get("cards", [["label", place.label], ...ids.map((id) => ["video", id])]) : [];
      const video = place.video === null ? null : await get("video", { video: place.video, label: place.label });
      const left = this.place.video ?? undefined;
      Object.assign(this, { place, overview, order });
      this.#draw(cards, video, at ?? left);
      if (gone) say(`${gone} is not in ${place.label ?? "the project"}.`, true);
    } finally {
      const address = addressOf(this.place);
      if (this.overview.stamp && address !== location.hash) history[replace ? "replaceState" : "pushState"](null, "", address);
    }
  }

  /** The nearest place that exists, with its list. */
  async #listed(place, { reorder = false, reload = false }) {
    const isNew = reorder || !this.overview.stamp || ["label", "show", "search"].some((part) => place[part] !== this.place[part]);
    if (!isNew && !reload) return { place, overview: this.overview, order: this.order };
    const overview = await get("classes", { search: place.search });
    const own = overview.classes.find(({ label }) => label === place.label);
    const found = place.search !== this.place.search && !own?.counts.all && overview.classes.find(({ counts }) => counts.all);
    const label = (found || own || overview.classes[0])?.label ?? null;
    const { show, search, video } = place;
    const fresh = label === null ? { order: [], videos: [] } : await get("order", { label, show, search });
    const members = new Set(fresh.videos);
    const order = [...new Set([...(isNew ? [] : this.order.filter((id) => members.has(id))), ...fresh.order])];
    const gone = video !== null && !members.has(video) && video;
    return { place: { ...place, label, video: gone ? null : video }, overview, order, gone };
  }

  #draw(cards, video, at) {
    const { place, order } = this;
    drawOverview(this.overview, place, (changes) => inTurn(() => this.list(changes), { anywhere: true }));
    if (document.activeElement !== $("search")) $("search").value = place.search;
    $("overview").hidden = Boolean(video);
    $("editor").hidden = !video;
    $("page").textContent = `Page ${place.page} of ${this.pages}`;
    $("place").textContent = order.includes(place.video) ? `${order.indexOf(place.video) + 1} of ${order.length}` : "";
    document.title = [place.video ?? place.label, "Tubegraph review"].filter(Boolean).join(" – ");
    this.editor.show(video);
    if (!video) this.grid.show(cards, place.label === null ? "This project has no videos yet." : "No videos here.", at);
  }
}
