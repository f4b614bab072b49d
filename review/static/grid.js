// The overview: classes, progress, and one page of a class's cards.

import { get } from "./api.js";
import { card, confidence } from "./cards.js";
import { $, clamp, fill, h } from "./dom.js";
import * as pins from "./pins.js";

const FILTERS = { all: "All", open: "To check", reviewed: "Reviewed", changed: "Changed" };

export class Grid {
  classes = [];
  label = null;
  filter = "all";
  shown = { order: [], cards: [], page: 0, pages: 1 };
  #place = 0;
  #turn = 0;

  /** `onOpen(id)` is called when the user opens a card, and `onChange()` after each redraw. */
  constructor(onOpen, onChange) {
    this.onOpen = onOpen;
    this.onChange = onChange;
  }

  get current() {
    return this.shown.cards[this.#place];
  }

  async loadClasses() {
    ({ classes: this.classes, ...this.totals } = await get("classes"));
    if (!this.classes.some(({ label }) => label === this.label)) this.label = this.classes[0]?.label ?? null;
    const { reviewed, videos } = this.totals;
    Object.assign($("progress"), { max: videos, value: reviewed });
    $("reviewed").textContent = `${reviewed} of ${videos} reviewed`;
    $("classes").replaceChildren(...this.classes.map(({ label, reviewed, videos }) => h(
      "button",
      { title: label, "aria-current": label === this.label, onclick: () => this.show({ label, page: 0 }) },
      h("span.name", {}, label),
      h("span.quiet", {}, `${reviewed}/${videos}`),
      h("progress", { max: videos, value: reviewed }),
    )));
    this.onChange();
  }

  /** Load a page in the present order, with the cursor on the video `at` if it is there. */
  async show({ label = this.label, filter = this.filter, page = this.shown.page, at } = {}) {
    const turn = ++this.#turn;
    Object.assign(this, { label, filter });
    await pins.settled();
    await this.loadClasses();
    if (this.label === null) return fill($("grid"), [], "This project has no videos yet.");
    const shown = await get("class", { label: this.label, show: filter, page });
    if (turn !== this.#turn) return;
    this.shown = shown;
    $("label").textContent = this.label;
    $("page").textContent = `Page ${shown.page + 1} of ${shown.pages}`;
    this.#drawFilters(shown.counts);
    fill($("grid"), shown.cards.map((video, place) => this.#card(video, place)), "No videos here.");
    this.#focus(shown.cards.findIndex(({ id }) => id === at));
    this.onChange();
  }

  move(columns, rows) {
    const width = getComputedStyle($("grid")).gridTemplateColumns.split(" ").length;
    this.#focus(this.#place + columns + rows * width);
  }

  turnClass(step) {
    const place = this.classes.findIndex(({ label }) => label === this.label);
    return this.show({ label: this.classes.at((place + step) % this.classes.length).label, page: 0 });
  }

  turnFilter() {
    const names = Object.keys(FILTERS);
    return this.show({ filter: names[(names.indexOf(this.filter) + 1) % names.length], page: 0 });
  }

  /** Accept or reject the card under the cursor. It stays in place, so that the others do not jump. */
  async decide(accepted) {
    const [place, shown, seen] = [this.#place, this.shown, this.current];
    this.move(1, 0);
    const video = await pins.load(seen.id);
    const unseen = video.card.version !== seen.version;
    if (!unseen) await pins.save(video, accepted ? video.instances : []);
    if (shown !== this.shown) return;
    shown.cards[place] = video.card;
    $("grid").children[place].replaceWith(this.#card(video.card, place));
    this.#focus(this.#place);
    if (unseen) throw new Error(`${seen.id} has changed since it was shown. Look again.`);
    this.#drawFilters((await get("class", { label: this.label })).counts);
  }

  #drawFilters(counts) {
    $("filters").replaceChildren(...Object.entries(FILTERS).map(([filter, name]) => h(
      "button",
      { "aria-current": filter === this.filter, onclick: () => this.show({ filter, page: 0 }) },
      `${name} `,
      h("span.quiet", {}, counts[filter]),
    )));
  }

  #card(video, place) {
    const element = card(video, confidence(video.confidence), () => this.onOpen(video.id));
    element.onfocus = () => (this.#place = place);
    return element;
  }

  #focus(place) {
    this.#place = clamp(place, 0, Math.max(this.shown.cards.length - 1, 0));
    $("grid").children[this.#place]?.focus();
  }
}
