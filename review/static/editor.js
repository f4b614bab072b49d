// One video, open in one of its classes, and what the user can do to it. Each edit is pinned, and then shown.

import { badge, badges } from "./cards.js";
import { $, shortened } from "./dom.js";
import { begun, mended, retimed } from "./following.js";
import { drawNeighbours, drawPanel } from "./panel.js";
import { Player } from "./player.js";
import { pin, saving } from "./saving.js";
import { drawBoxes, watchStage } from "./stage.js";
import { drawLanes, drawPlayhead, drawRuler, watchTimeline } from "./timeline.js";
import * as tubes from "./tubes.js";
import { newScene } from "./turns.js";

const HINTS = {
  usual: "Drag a box to move its tube. Draw around someone else to follow them instead, or with Shift, as well.",
  draft: "Draw a box, or use the arrows (with Shift to resize) and Enter.",
  lostHere: "The actor was lost here. One more box on them mends the tube; R starts again with someone else.",
  lost: "The actor was lost where the timeline is hatched. L goes there.",
};

export class Editor {
  video = null;
  selected = 0;
  /** A box that is still being placed: {purpose: "adjust" | "redraw" | "add" | "draw", box}. */
  draft = null;
  /** The runner-up under the pointer. */
  lit = null;
  player = new Player(() => this.#drawFrame());

  /** `onOpen(id)` is called when the user opens a neighbour. */
  constructor(onOpen) {
    this.onOpen = onOpen;
    watchStage(this);
    watchTimeline(this);
  }

  get instance() {
    return this.video.instances[this.selected];
  }

  /** Show a video as the server sent it, or none. Another than the open one starts to play. */
  show(video) {
    const old = this.video;
    const isNew = video?.id !== old?.id || video?.label !== old?.label || video?.footage !== old?.footage;
    if (!isNew && !video) return;
    if (!isNew && ["version", "revision"].every((key) => video.card[key] === old.card[key])) {
      // The instances on screen know more than the server keeps.
      Object.assign(old, video, { instances: old.instances });
      return this.#draw();
    }
    newScene();
    Object.assign(this, { video, draft: null, lit: null });
    if (!video) return this.player.pause();
    if (isNew || this.selected >= video.instances.length) this.selected = 0;
    $("name").replaceChildren(shortened(video.id));
    $("stage").style.setProperty("--aspect", video.aspect);
    drawRuler(video);
    if (isNew) {
      this.player.open(video, this.instance ? tubes.first(this.instance) : 0).catch(() => {});
      this.player.play();
    }
    this.#draw();
    drawNeighbours(this, this.onOpen);
  }

  select(place) {
    if (place === this.selected || !this.video.instances[place]) return;
    this.selected = place;
    this.#draw();
    drawNeighbours(this, this.onOpen);
  }

  light(place) {
    this.lit = place;
    this.#drawFrame();
  }

  /** The picture comes when it is ready; nothing waits for it. */
  seek(frame) {
    this.player.seek(frame);
  }

  /** To the next place where the actor was lost: the frame of that stretch that is nearest to a placed box. */
  seekLost() {
    const { lost, placed } = this.instance;
    const distance = (frame) => Math.min(...placed.map((at) => Math.abs(at - frame)));
    const places = tubes.runsOf(lost).map(([from, to]) => (distance(to) < distance(from) ? to : from));
    this.seek(places.find((frame) => frame > this.player.wanted) ?? places[0]);
  }

  /** Pin the instances that `make()` resolves to, and show them. If either fails, the video stays as it was. */
  async commit(make) {
    const { video } = this;
    try {
      await saving(async () => {
        const instances = await make();
        await pin(video, instances);
        video.instances = instances;
      });
    } finally {
      this.selected = Math.max(0, Math.min(this.selected, video.instances.length - 1));
      this.draft = null;
      this.#draw();
    }
  }

  remove() {
    return this.commit(() => this.video.instances.filter((_, place) => place !== this.selected));
  }

  async pick(place, beside) {
    const runner = this.video.runners_up[place];
    if (!runner) return;
    await this.#put(() => runner, beside);
    drawNeighbours(this, this.onOpen);
    this.seek(tubes.first(runner));
    this.player.play();
  }

  /** Start or end the selected instance on the frame that was last asked for, even if its picture is not there yet. */
  setEnd(end) {
    this.player.pause();
    const frame = this.player.wanted;
    const [first, last] = [tubes.first(this.instance), tubes.last(this.instance)];
    if (end === "first") return this.retime(frame, frame <= last ? last : Math.min(frame + last - first, this.video.frames - 1));
    return this.retime(frame >= first ? first : Math.max(frame - (last - first), 0), frame);
  }

  retime(from, to) {
    return this.#put(async (scene) => {
      const changed = await retimed(scene, this.instance, from, to);
      if (!changed.rows.length) throw new Error("the instance has no box on those frames");
      return changed;
    });
  }

  toggleKeyframe() {
    this.player.pause();
    const { instance, player: { wanted } } = this;
    const isPlaced = instance.placed.includes(wanted);
    return tubes.boxAt(instance, wanted) && this.#put(() => ({ ...tubes.marked(instance, wanted, !isPlaced), unmoved: null }));
  }

  setDraft(draft) {
    this.draft = draft;
    this.#drawFrame();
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
    this.setDraft({ ...draft, box: tubes.fitted(box, video) });
  }

  /** Make a draft part of the video. */
  async place({ purpose, box: drawn }, frame = this.player.frame) {
    const { instance } = this;
    const box = tubes.fitted(drawn, this.video);
    const alone = $("alone").checked;
    const isNew = purpose === "add" || !instance;
    const isSameActor = () => {
      const old = tubes.boxAt(instance, frame);
      return alone || tubes.isLost(instance, frame) || (instance.placed.length > 0 && old && tubes.agree(old, box));
    };
    if (!isNew && (purpose === "adjust" || (purpose === "draw" && isSameActor()))) {
      return this.#put((scene) => mended(scene, instance, frame, box, alone));
    }
    await this.#put((scene) => begun(scene, frame, box, isNew ? null : instance), isNew);
    drawNeighbours(this, this.onOpen);
  }

  /** Put the instance that `make({video, others})` resolves to in place of the selected one, or beside the others. */
  async #put(make, beside = false) {
    const { video } = this;
    const place = beside ? video.instances.length : this.selected;
    await this.commit(async () => {
      const instance = await make({ video, others: video.instances.toSpliced(place, 1) });
      return video.instances.toSpliced(place, 1, { ...instance, confidence: null });
    });
    this.select(place);
  }

  #draw() {
    const { card, label } = this.video;
    const others = card.labels.filter((other) => other !== label).map((other) => badge("other", `Also in ${other}`));
    $("badges").replaceChildren(...badges(card), ...others);
    drawPanel(this);
    drawLanes(this);
    this.#drawFrame();
  }

  #drawFrame() {
    const { video, player, draft } = this;
    if (!video) return;
    drawBoxes(this);
    drawPlayhead(this);
    $("counter").textContent = `Frame ${player.wanted}${player.wanted === player.frame ? "" : "…"} / ${video.frames - 1}`;
    $("play").firstChild.textContent = player.playing ? "Pause" : "Play";
    const lost = this.instance?.lost ?? [];
    $("hint").textContent = HINTS[draft ? "draft" : lost.includes(player.frame) ? "lostHere" : lost.length ? "lost" : "usual"];
  }
}
