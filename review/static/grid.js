// One page of cards, and the cursor on them.

import { get } from "./api.js";
import { card, confidence } from "./cards.js";
import { $, clamp, fill } from "./dom.js";
import { pin, saving } from "./saving.js";
import { newScene } from "./turns.js";

export class Grid {
  cards = [];
  /** One past the last card once that is decided, so that no further key lands on it. */
  #place = 0;
  #elements = new Map();

  /** `onOpen(id)` is called when the user clicks a card. */
  constructor(onOpen) {
    this.onOpen = onOpen;
  }

  get current() {
    return this.cards[this.#place];
  }

  /** Show these cards. The cursor goes to the video `at`, or else stays on its own, or else starts at the top. */
  show(cards, empty, at = this.current?.id) {
    const versions = (some) => JSON.stringify(some.map(({ id, label, version, revision }) => [id, label, version, revision]));
    if (versions(cards) !== versions(this.cards) && !$("overview").hidden) newScene();
    const staysOff = at === undefined && cards.length > 0 && cards.at(-1).id === this.cards.at(-1)?.id;
    this.cards = cards;
    this.#draw(empty);
    this.#focus(staysOff ? cards.length : Math.max(0, cards.findIndex(({ id }) => id === at)));
  }

  move(columns, rows) {
    const width = getComputedStyle($("grid")).gridTemplateColumns.split(" ").length;
    this.#focus(clamp(this.#place + columns + rows * width, 0, Math.max(this.cards.length - 1, 0)));
  }

  /** Accept or reject the card under the cursor, and move on. It stays in place, so that the others do not jump. */
  async decide(accepted) {
    const [place, seen] = [this.#place, this.current];
    await saving(async () => {
      const video = await get("video", { video: seen.id, label: seen.label });
      if (video.card.version !== seen.version || video.card.revision !== seen.revision) {
        throw new Error(`${seen.id} was changed elsewhere in the meantime. Look again.`);
      }
      await pin(video, accepted ? video.instances : []);
      this.cards[place] = video.card;
    });
    this.#draw();
    this.#focus(place + 1);
  }

  /** A card that has not changed keeps its element, and so its running preview. */
  #draw(empty) {
    this.#elements = new Map(this.cards.map((video) => {
      const key = JSON.stringify(video);
      return [key, this.#elements.get(key) ?? card(video, confidence(video.confidence), () => this.onOpen(video.id))];
    }));
    const elements = [...this.#elements.values()];
    elements.forEach((element, place) => (element.onfocus = () => this.#focus(place)));
    const shown = [...$("grid").children];
    if (!elements.length || shown.length !== elements.length) return fill($("grid"), elements, empty);
    if (elements.some((element, place) => element !== shown[place] && element.isConnected)) return fill($("grid"), elements);
    elements.forEach((element, place) => element.isConnected || shown[place].replaceWith(element));
  }

  #focus(place) {
    const elements = [...this.#elements.values()];
    const hasMoved = elements[place]?.ariaCurrent !== "true";
    this.#place = place;
    elements.forEach((element, own) => (element.ariaCurrent = String(own === place)));
    if (document.activeElement.matches("input, select") && $("overview").contains(document.activeElement)) return;
    if (elements[place]) elements[place].focus({ preventScroll: !hasMoved });
    else document.activeElement.blur();
  }
}
