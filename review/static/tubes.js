// Edits of one instance that need no pictures. Each returns a new instance.
//
// An instance is {rows: [[frame, x1, y1, x2, y2], ...], placed: frames whose box the user set, followed: whether its
// ends are following's guess}, and while the video is open also
// {lost: frames where following lost the actor, timed: whether the user set an end}.

import { clamp } from "./dom.js";

const SMALLEST = 2;

export const first = ({ rows }) => rows[0][0];
export const last = ({ rows }) => rows.at(-1)[0];
export const boxAt = ({ rows }, frame) => rows.find((row) => row[0] === frame)?.slice(1);
export const isLost = ({ lost }, frame) => Boolean(lost?.includes(frame));
export const runs = ({ rows }) => runsOf(rows.map(([frame]) => frame));

/** The first and last frame of each run of consecutive frames. */
export function runsOf(frames) {
  const found = [];
  for (const frame of frames) {
    if (found.at(-1)?.[1] === frame - 1) found.at(-1)[1] = frame;
    else found.push([frame, frame]);
  }
  return found;
}

const centre = ([x1, y1, x2, y2]) => [(x1 + x2) / 2, (y1 + y2) / 2];
const size = ([x1, y1, x2, y2]) => [x2 - x1, y2 - y1];
const holds = ([x1, y1, x2, y2], [x, y]) => x1 <= x && x <= x2 && y1 <= y && y <= y2;

/** Whether two boxes are around the same thing, however loosely. */
export const agree = (a, b) => holds(a, centre(b)) && holds(b, centre(a));

/** Inside the picture, not empty, and to a tenth of a pixel. */
export function fitted([x1, y1, x2, y2], { width, height }) {
  const side = (a, b, length) => {
    const low = clamp(Math.min(a, b), 0, length - SMALLEST);
    return [low, clamp(Math.max(a, b), low + SMALLEST, length)];
  };
  const [[left, right], [top, bottom]] = [side(x1, x2, width), side(y1, y2, height)];
  return [left, top, right, bottom].map((value) => Math.round(10 * value) / 10);
}

/** Slid as far as the picture allows, without a change of size. */
export function slid([x1, y1, x2, y2], dx, dy, { width, height }) {
  const [x, y] = [clamp(dx, -x1, width - x2), clamp(dy, -y1, height - y2)];
  return [x1 + x, y1 + y, x2 + x, y2 + y];
}

/** Only the frames from `from` to `to`, which are now the user's word on its time. */
export function trimmed(instance, from, to) {
  const within = (frame) => from <= frame && frame <= to;
  const { rows, placed, lost = [] } = instance;
  return { rows: rows.filter(([frame]) => within(frame)), placed: placed.filter(within), lost: lost.filter(within), timed: true };
}

/** With the frames from `from` to `to` taken from `part`. */
export function spliced(instance, part, from, to) {
  const joined = (own, other, frameOf) => [
    ...own.filter((each) => frameOf(each) < from),
    ...other.filter((each) => from <= frameOf(each) && frameOf(each) <= to),
    ...own.filter((each) => frameOf(each) > to),
  ];
  const rows = joined(instance.rows, part.rows, ([frame]) => frame);
  return { ...instance, rows, lost: joined(instance.lost ?? [], part.lost ?? [], (frame) => frame) };
}

/** The nearest frames before and after `frame` whose box the user set; undefined where there is none. */
export const placedAround = ({ placed }, frame) => [placed.findLast((at) => at < frame), placed.find((at) => at > frame)];

/**
 * With `box` on `frame`. The other boxes move and grow with it, fading to nothing at the nearest placed frame on each
 * side: one move corrects a whole tube, and no later move disturbs it. At the picture's edge they stop, and keep their size.
 */
export function shifted(instance, frame, box, video) {
  const old = boxAt(instance, frame);
  const [before, after] = placedAround(instance, frame);
  const rows = instance.rows.map(([at, ...own]) => {
    const stop = at < frame ? before : after;
    const share = stop === undefined ? 1 : (at - stop) / (frame - stop);
    if (at === frame || share <= 0) return [at, ...(at === frame ? box : own)];
    const [dx, dy] = centre(box).map((value, axis) => share * (value - centre(old)[axis]));
    const [w, h] = size(own).map((value, axis) => value * (size(box)[axis] / size(old)[axis]) ** share);
    const [x, y] = centre(own);
    return [at, ...fitted(slid([x - w / 2, y - h / 2, x + w / 2, y + h / 2], dx, dy, video), video)];
  });
  return { ...instance, rows };
}

/** With `frame` marked as placed, or no longer so. */
export function marked(instance, frame, isPlaced) {
  const others = instance.placed.filter((at) => at !== frame);
  return { ...instance, placed: isPlaced ? [...others, frame].sort((a, b) => a - b) : others };
}
