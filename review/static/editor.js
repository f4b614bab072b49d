// One open video, and what the user can do to it. Each change of its instances is pinned at once.

import { post } from "./api.js";
import { badges } from "./cards.js";
import { $ } from "./dom.js";
import { drawNeighbours, drawPanel } from "./panel.js";
import * as pins from "./pins.js";
import { Player } from "./player.js";
import { drawBoxes, watchStage } from "./stage.js";
import { drawLanes, drawPlayhead, drawRuler, watchTimeline } from "./timeline.js";
import * as tubes from "./tubes.js";

const HINT = "Drag a box to move its tube. Draw around someone else to follow them instead, or with Shift, as well.";
const DRAFT_HINT = "Draw a box, or use the arrows (with Shift to resize) and Enter.";

export class Editor {
  video = null;
  selected = 0;
  /** A box that is still being placed: {purpose: "adjust" | "redraw" | "add", box}. */
  draft = null;
  /** The runner-up under the pointer. */
  lit = null;
  player = new Player(() => this.#drawFrame());
  #turn = 0;

  /** `onOpen(id)` is called when the user opens a neighbour, and `onChange()` after each redraw. */
  constructor(onOpen, onChange) {
    this.onOpen = onOpen;
    this.onChange = onChange;
    watchStage(this);
    watchTimeline(this);
  }

  get instance() {
    return this.video.instances[this.selected];
  }

  /** Show a video as the server has it. Another than the open one starts to play. */
  async open(id) {
    const turn = ++this.#turn;
    const video = await pins.load(id);
    if (turn !== this.#turn) return;
    const isNew = id !== this.video?.id;
    if (isNew || this.selected >= video.instances.length) this.selected = 0;
    Object.assign(this, { video, draft: null, lit: null });
    $("name").textContent = $("name").title = id;
    $("stage").style.setProperty("--aspect", video.aspect);
    drawRuler(video);
    if (isNew) {
      this.player.open(video, this.instance ? tubes.first(this.instance) : 0).catch(() => {});
      this.player.play();
    }
    this.#draw();
    drawNeighbours(this, this.onOpen);
  }

  close() {
    this.#turn += 1;
    this.player.pause();
    this.video = this.draft = null;
  }

  select(place) {
    if (place === this.selected) return;
    this.selected = place;
    this.#draw();
    drawNeighbours(this, this.onOpen);
  }

  light(place) {
    this.lit = place;
    this.#drawFrame();
  }

  /** Show these instances and pin them. If that fails, go back to what the server has. */
  async commit(instances) {
    const { video } = this;
    video.instances = instances;
    this.selected = Math.max(0, Math.min(this.selected, instances.length - 1));
    this.#draw();
    try {
      await pins.save(video, instances);
    } catch (error) {
      if (video === this.video) await this.open(video.id).catch(() => {});
      throw new Error(`Not saved: ${error.message}`);
    }
    if (video === this.video) $("badges").replaceChildren(...badges(video.card));
  }

  /** Put `instance` in place of the selected one, or beside the others. */
  put(instance, beside = false) {
    const instances = [...this.video.instances];
    if (beside) this.selected = instances.length;
    instances[this.selected] = { ...instance, confidence: null };
    return this.commit(instances);
  }

  remove() {
    return this.commit(this.video.instances.filter((_, place) => place !== this.selected));
  }

  async unpin() {
    const { video } = this;
    await pins.save(video, null);
    if (video === this.video) await this.open(video.id);
  }

  pick(place, beside) {
    const runner = this.video.runners_up[place];
    if (!runner) return;
    const saved = this.put(runner, beside);
    drawNeighbours(this, this.onOpen);
    this.player.seek(tubes.first(runner));
    this.player.play();
    return saved;
  }

  relabel() {
    const { labels } = this.video;
    const label = labels[(labels.indexOf(this.instance.label) + 1) % labels.length];
    return this.put({ ...this.instance, label });
  }

  /** Start or end the selected instance on the present frame. */
  async setEnd(end) {
    await this.player.still();
    const { frame } = this.player;
    const [first, last] = [tubes.first(this.instance), tubes.last(this.instance)];
    if (end === "first") return this.retime(frame, frame <= last ? last : this.video.frames - 1);
    return this.retime(frame >= first ? first : 0, frame);
  }

  /** Where the instance grows, it follows the person as far as they were tracked. */
  async retime(from, to) {
    const { instance } = this;
    const [head, tail] = [instance.rows[0], instance.rows.at(-1)];
    const before = from < head[0] ? (await this.#follow(head)).filter(([frame]) => frame < head[0]) : [];
    const after = to > tail[0] ? (await this.#follow(tail)).filter(([frame]) => frame > tail[0]) : [];
    const changed = tubes.retimed(instance, from, to, [...before, ...after]);
    if (this.video && instance === this.instance && changed.rows.length) await this.put(changed);
  }

  async toggleKeyframe() {
    await this.player.still();
    if (tubes.boxAt(this.instance, this.player.frame)) await this.put(tubes.toggled(this.instance, this.player.frame));
  }

  setDraft(draft) {
    this.draft = draft;
    this.#drawFrame();
    this.onChange();
  }

  /** Begin to place a box by keyboard, from the selected one or from the middle of the picture. */
  async beginDraft(purpose) {
    await this.player.still();
    const { width, height } = this.video;
    const own = purpose !== "add" && this.instance && tubes.boxAt(this.instance, this.player.frame);
    this.setDraft({ purpose, box: own || [0.4 * width, 0.3 * height, 0.6 * width, 0.7 * height] });
  }

  nudgeDraft(x, y, { shiftKey, altKey }) {
    const { video, draft } = this;
    const step = altKey ? 1 : Math.max(1, Math.round(video.width / 100));
    const [x1, y1, x2, y2] = draft.box;
    const box = shiftKey ? [x1, y1, x2 + x * step, y2 + y * step] : tubes.slid(draft.box, x * step, y * step, video);
    this.setDraft({ ...draft, box });
  }

  async placeDraft() {
    const { video, instance, draft: { purpose }, player: { frame } } = this;
    const box = tubes.fitted(this.draft.box, video);
    const isNew = purpose === "add" || !instance;
    const alone = $("alone").checked;
    this.setDraft(null);
    // Boxes that were placed by hand are kept: a new box is then one more keyframe.
    if (!isNew && (purpose === "adjust" || alone || instance.placed.some((placed) => placed !== frame))) {
      const span = [Math.min(frame, tubes.first(instance)), Math.max(frame, tubes.last(instance))];
      return this.put(tubes.moved(tubes.retimed(instance, ...span), frame, box, video, alone));
    }
    const rows = await this.#follow([frame, ...box]);
    if (video !== this.video) return;
    const label = instance?.label ?? video.labels[0];
    const drawn = { label, rows: [[frame, ...box]], placed: [frame] };
    const timing = isNew ? rows : instance.rows;
    const untracked = isNew && rows.length === 1;
    const last = untracked ? Math.min(frame + Math.round(video.rate), video.frames - 1) : timing.at(-1)[0];
    const saved = this.put(tubes.retimed(drawn, Math.min(frame, timing[0][0]), Math.max(frame, last), rows), isNew);
    drawNeighbours(this, this.onOpen);
    return saved;
  }

  /** The rows of the track that passes through this row's box; that row alone if there is none. */
  async #follow([frame, ...box]) {
    const { video } = this;
    const rows = await post("follow", { video: video.id, frame, box });
    return rows.map(([at, ...own]) => [at, ...tubes.fitted(own, video)]);
  }

  #draw() {
    $("badges").replaceChildren(...badges(this.video.card));
    drawPanel(this);
    drawLanes(this);
    this.#drawFrame();
    this.onChange();
  }

  #drawFrame() {
    const { video, player, draft } = this;
    if (!video) return;
    drawBoxes(this);
    drawPlayhead(this);
    $("counter").textContent = `Frame ${player.frame} / ${video.frames - 1}`;
    $("play").firstChild.textContent = player.playing ? "Pause" : "Play";
    $("hint").textContent = draft ? DRAFT_HINT : HINT;
  }
}
