// Plays the server's frames one by one. `frame` changes only with the picture, so boxes never run ahead of it.

import { address, request } from "./api.js";
import { $, clamp } from "./dom.js";

const AHEAD = 4;
const KEPT = 400;

export class Player {
  frame = 0;
  wanted = 0;
  playing = false;
  #pictures = new Map();
  #run = 0;
  #seeking = null;

  /** `onChange()` is called after each new picture, and when a seek or playing starts or stops. */
  constructor(onChange) {
    this.onChange = onChange;
  }

  open(video, frame) {
    this.pause();
    this.video = video;
    this.#pictures = new Map();
    this.#seeking = null;
    this.frame = this.wanted = frame;
    $("picture").width = 0;
    return this.seek(frame);
  }

  /** Stop, and show this frame. Of many quick calls only the last is fetched. */
  seek(frame) {
    this.pause();
    this.wanted = clamp(frame, 0, this.video.frames - 1);
    this.#seeking ??= this.#catchUp();
    this.onChange();
    return this.#seeking;
  }

  /** Stop on the picture that is on screen, and give up any seek. */
  hold() {
    this.pause();
    this.wanted = this.frame;
  }

  /** Stop, and resolve once the frame that was last asked for is on screen. */
  async still() {
    this.pause();
    await this.#seeking;
  }

  pause() {
    this.#run += 1;
    if (!this.playing) return;
    this.playing = false;
    this.onChange();
  }

  async play() {
    const run = ++this.#run;
    const { frames, rate } = this.video;
    this.playing = true;
    this.onChange();
    try {
      await this.#seeking;
      let due = performance.now();
      while (run === this.#run) {
        const next = (this.frame + 1) % frames;
        for (let ahead = next; ahead < Math.min(next + AHEAD, frames); ahead++) this.#fetch(ahead).catch(() => {});
        const picture = await createImageBitmap(await this.#fetch(next));
        due = Math.max(due + 1000 / rate, performance.now());
        await new Promise((resolve) => setTimeout(resolve, due - performance.now()));
        if (run === this.#run) this.#draw((this.wanted = next), picture);
      }
    } finally {
      if (run === this.#run) this.pause();
    }
  }

  async #catchUp() {
    const { video } = this;
    $("stage").classList.add("waiting");
    try {
      let frame;
      do {
        frame = this.wanted;
        const picture = await createImageBitmap(await this.#fetch(frame));
        if (video !== this.video) return;
        // Pictures on the way are shown too, unless the user has settled on the present one.
        if (frame === this.wanted || this.frame !== this.wanted) this.#draw(frame, picture);
      } while (frame !== this.wanted);
    } catch (error) {
      if (video !== this.video) return;
      this.wanted = this.frame;
      this.onChange();
      throw error;
    } finally {
      if (video === this.video) {
        this.#seeking = null;
        $("stage").classList.remove("waiting");
      }
    }
  }

  #draw(frame, picture) {
    const canvas = Object.assign($("picture"), { width: picture.width, height: picture.height });
    canvas.getContext("2d").drawImage(picture, 0, 0);
    picture.close();
    this.frame = frame;
    this.onChange();
  }

  #fetch(index) {
    const pictures = this.#pictures;
    if (!pictures.has(index)) {
      const picture = request(address("frame", { video: this.video.id, index })).then((response) => response.blob());
      picture.catch(() => pictures.delete(index));
      pictures.set(index, picture);
      if (pictures.size > KEPT) pictures.delete(pictures.keys().next().value);
    }
    return pictures.get(index);
  }
}
