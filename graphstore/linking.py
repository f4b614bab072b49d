"""Bringing one class of the graph up to date with its videos."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

from tubegraph.core.records import Record
from tubegraph.graphstore.edges import compare_pairs, group_of
from tubegraph.graphstore.matching import Matcher
from tubegraph.graphstore.partners import Budget, choose_pairs, closest_look_alikes
from tubegraph.graphstore.rows import Comparison, Member
from tubegraph.graphstore.store import GraphStore

T = TypeVar("T")
BUDGET = Budget()
PAIRS_PER_TASK = 64


def update_class(
    store: GraphStore,
    label: str,
    members: Mapping[str, str],
    load: Callable[[str], Record],
    matcher: Matcher,
    map: Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]] = map,
    advance: Callable[[int, int], None] | None = None,
    budget: Budget = BUDGET,
) -> None:
    """Make the graph's class equal to what these members give, doing only the missing work.

    Each write is a transaction that leaves the graph saying truly what it holds, so a run after a crash goes on
    from there. Until the last write the class counts as incomplete.

    Args:
        members: By video id, a key that changes when the video's record does. None at all deletes the class.
        map: May run on other processes, and keeps order.
        advance: Is told how many pairs of videos are done, and of how many.
    """
    stored = store.members(label)
    stale = {video for video, member in stored.items() if members.get(video) != member.key} | store.damaged(label)
    store.set_complete(label, False)
    most_edges = max((member.proposals for member in stored.values()), default=1) ** 2 * budget.videos
    for videos in _batches(sorted(stale), lambda _: most_edges, store.batch_edges):
        store.remove_members(label, videos)
    if not members:
        store.remove_action(label)
        return

    current = {video: member for video, member in stored.items() if video not in stale}
    new = enumerate(sorted(members.keys() - current.keys()), store.next_number())
    groups = (group_of(video, number, members[video], load(video)) for number, video in new)
    for batch in _batches(groups, lambda group: len(group.overlaps) + 4 * group.member.proposals, store.batch_edges):
        store.add_groups(label, batch)
        current |= {group.member.video: group.member for group in batch}

    ordered = [current[video] for video in sorted(current)]
    best = budget.edges_per_proposal(ordered)
    rule = f"{matcher.key}, best {best}" if best else matcher.key
    wanted = {
        (ordered[a].number, ordered[b].number): (ordered[a], ordered[b]) for a, b in choose_pairs(ordered, budget)
    }
    compared, numbered = store.comparisons(label), {member.number: member for member in ordered}
    dropped = [pair for pair, made_by in compared.items() if made_by != rule or pair not in wanted]
    pairs = [(numbered[a], numbered[b]) for a, b in dropped]
    for unlinked in _batches(pairs, lambda pair: pair[0].proposals * pair[1].proposals, store.batch_edges):
        store.remove_comparisons(label, unlinked)
    missing = [pair for numbers, pair in wanted.items() if compared.get(numbers) != rule]

    def comparisons() -> Iterator[Comparison]:
        tasks = [[(a.video, b.video) for a, b in task] for task in _batches(missing, lambda _: 1, PAIRS_PER_TASK)]
        found = (edges for task in map(partial(compare_pairs, load, matcher, best), tasks) for edges in task)
        for done, (pair, edges) in enumerate(zip(missing, found, strict=True), 1):
            yield Comparison(*pair, edges)
            if advance:
                advance(done, len(missing))

    for linked in _batches(comparisons(), lambda comparison: len(comparison.similar) + 1, store.batch_edges):
        store.add_comparisons(label, rule, linked)
    _note_look_alikes(store, label, ordered)
    store.set_complete(label, True)


def _note_look_alikes(store: GraphStore, label: str, members: Sequence[Member]) -> None:
    stored = store.look_alikes(label)
    wanted = {(a.video, b.video): (a, b) for a, b in closest_look_alikes(members)}
    rows = [
        {"video": a.video, "other": b.video, "likeness": round(float(a.look @ b.look), 4)}
        | {"identical": a.fingerprint == b.fingerprint}
        for videos, (a, b) in wanted.items()
        if videos not in stored
    ]
    if changed := stored ^ wanted.keys():
        store.change_look_alikes(label, {video for video, _ in changed}, rows)


def _batches(items: Iterable[T], size: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    """Runs of items, each ending with the one that brings its size to the limit."""
    batch: list[T] = []
    total = 0
    for item in items:
        batch.append(item)
        total += size(item)
        if total >= limit:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
