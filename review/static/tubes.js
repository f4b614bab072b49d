// Edits of one instance: {label, rows: [[frame, x1, y1, x2, y2], ...], placed: frames whose box the user set}.
// Each returns a new instance.

import { clamp } from "./dom.js";

const SMALLEST = 2;

export const first = ({ rows }) => rows[0][0];
export const last = ({ rows }) => rows.at(-1)[0];
export const boxAt = ({ rows }, frame) => rows.find((row) => row[0] === frame)?.slice(1);

/** The first and last frame of each run of consecutive frames. */
export function runs({ rows }) {
  const found = [];
  for (const [frame] of rows) {
    if (found.at(-1)?.[1] === frame - 1) found.at(-1)[1] = frame;
    else found.push([frame, frame]);
  }
  return found;
}

/** Inside the picture, not empty, and to a tenth of a pixel. */
export function fitted([x1, y1, x2, y2], { width, height }) {
  const side = (a, b, size) => {
    const low = clamp(Math.min(a, b), 0, size - SMALLEST);
    return [low, clamp(Math.max(a, b), low + SMALLEST, size)];
  };
  const [[left, right], [top, bottom]] = [side(x1, x2, width), side(y1, y2, height)];
  return [left, top, right, bottom].map((value) => Math.round(10 * value) / 10);
}

/** Slid as far as the picture allows, without a change of size. */
export function slid([x1, y1, x2, y2], dx, dy, { width, height }) {
  const [x, y] = [clamp(dx, -x1, width - x2), clamp(dy, -y1, height - y2)];
  return [x1 + x, y1 + y, x2 + x, y2 + y];
}

/** From frame `from` to `to`. New frames take their box from the rows of `guide`, or else from their neighbour. */
export function retimed(instance, from, to, guide = []) {
  const known = new Map(guide.map(([frame, ...box]) => [frame, box]));
  const grown = ([start, ...held], step, end) => {
    const rows = [];
    for (let frame = start + step; step * frame <= step * end; frame += step) {
      held = known.get(frame) ?? held;
      rows.push([frame, ...held]);
    }
    return rows;
  };
  const all = [...grown(instance.rows[0], -1, from).reverse(), ...instance.rows, ...grown(instance.rows.at(-1), 1, to)];
  const within = (frame) => from <= frame && frame <= to;
  return { ...instance, rows: all.filter(([frame]) => within(frame)), placed: instance.placed.filter(within) };
}

/**
 * With `box` on `frame`. Unless `alone`, the other boxes shift with it, fading to nothing at the nearest placed
 * frame on each side: one move corrects a whole tube, and no later move disturbs it.
 */
export function moved(instance, frame, box, video, alone) {
  const old = boxAt(instance, frame);
  const before = instance.placed.findLast((placed) => placed < frame);
  const after = instance.placed.find((placed) => placed > frame);
  const others = instance.rows.filter(([at]) => at !== frame).map(([at, ...own]) => {
    const stop = at < frame ? before : after;
    const share = stop === undefined ? 1 : (at - stop) / (frame - stop);
    if (alone || !old || share <= 0) return [at, ...own];
    return [at, ...fitted(own.map((value, side) => value + share * (box[side] - old[side])), video)];
  });
  const rows = [...others, [frame, ...box]].sort((a, b) => a[0] - b[0]);
  return { ...instance, rows, placed: withFrame(instance.placed, frame) };
}

/** With `frame` marked as placed, or no longer so. */
export function toggled(instance, frame) {
  const { placed } = instance;
  return { ...instance, placed: placed.includes(frame) ? placed.filter((at) => at !== frame) : withFrame(placed, frame) };
}

const withFrame = (frames, frame) => [...new Set([...frames, frame])].sort((a, b) => a - b);
