// Edits of one instance that follow the actor through the video, with the server's help. Each resolves to a new instance.

import { post } from "./api.js";
import * as tubes from "./tubes.js";

/**
 * {rows, lost} through the drawn `boxes`, away from the `others` of the video. An end that is null is where the actor
 * is lost; if both are, the class says how long the action lasts.
 */
function follow({ video, others }, boxes, [first, last]) {
  return post("follow", { video: video.id, label: video.label, boxes, first, last, others: others.map(({ rows }) => rows) });
}

/** Someone else, from one box. Of the `replaced` instance only its ends stay, if the user set them around this frame. */
export async function begun(scene, frame, box, replaced) {
  const timed = Boolean(replaced?.timed && tubes.first(replaced) <= frame && frame <= tubes.last(replaced));
  const span = timed ? [tubes.first(replaced), tubes.last(replaced)] : [null, null];
  return { ...(await follow(scene, [[frame, ...box]], span)), placed: [frame], timed, followed: !timed };
}

/** One more box on the same actor. A small change shifts the tube; after a large one, the actor is followed again. */
export async function mended(scene, instance, frame, box, alone) {
  // A second move on one frame starts from the same tube as the first, so moving a box back undoes all it did.
  const base = !alone && instance.unmoved?.frame === frame ? instance.unmoved.instance : instance;
  const old = tubes.boxAt(base, frame);
  let changed;
  if (alone && old) changed = tubes.spliced(base, { rows: [[frame, ...box]] }, frame, frame);
  else if (old && tubes.agree(old, box) && !tubes.isLost(base, frame)) changed = tubes.shifted(base, frame, box, scene.video);
  else changed = await followedAgain(scene, base, frame, box);
  return { ...tubes.marked(changed, frame, true), unmoved: alone ? null : { frame, instance: base } };
}

/** As far as the nearest placed box on each side, or else the tube's end. Beyond an end, it goes on until lost. */
async function followedAgain(scene, instance, frame, box) {
  const [first, last] = [tubes.first(instance), tubes.last(instance)];
  const [before = frame > last ? last : undefined, after = frame < first ? first : undefined] = tubes.placedAround(instance, frame);
  const rowAt = (at) => instance.rows.filter(([own]) => own === at);
  const span = [before ?? (frame < first ? null : first), after ?? (frame > last ? null : last)];
  const part = await follow(scene, [...rowAt(before), [frame, ...box], ...rowAt(after)], span);
  return { ...tubes.spliced(instance, part, before ?? 0, after ?? Infinity), followed: instance.followed || span.includes(null) };
}

/** From frame `from` to `to`. Where it grows, it follows the actor. */
export async function retimed(scene, instance, from, to) {
  const [head, tail] = [instance.rows[0], instance.rows.at(-1)];
  let grown = instance;
  if (from < head[0]) grown = tubes.spliced(grown, await follow(scene, [head], [from, head[0]]), from, head[0] - 1);
  if (to > tail[0]) grown = tubes.spliced(grown, await follow(scene, [tail], [tail[0], to]), tail[0] + 1, to);
  return tubes.trimmed(grown, from, to);
}
