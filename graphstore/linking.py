"""Bringing classes of the graph up to date with their videos."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, count
from typing import Any

from tubegraph.core.batches import batches
from tubegraph.core.records import Record
from tubegraph.graphstore.base import GraphStore
from tubegraph.graphstore.edges import compare_pairs, group_of, member_of
from tubegraph.graphstore.matching import Matcher
from tubegraph.graphstore.parameters import BUDGET, Budget, graph_key
from tubegraph.graphstore.partners import choose_pairs, closest_look_alikes
from tubegraph.graphstore.rows import Comparison, Group, Member, Row, video_properties

PAIRS_PER_TASK = 64


@dataclass(frozen=True)
class _Additions:
    """What a class lacks once everything outdated is deleted.

    Attributes:
        members: All that it will have, in order of their videos.
        best: How many edges a proposal keeps to each partner video; None for all.
    """

    members: list[Member]
    new: list[Member]
    pairs: list[tuple[Member, Member]]
    best: int | None
    rule: str


def update_classes(
    store: GraphStore,
    classes: Mapping[str, Mapping[str, str]],
    load: Callable[[str], Record],
    matcher: Matcher,
    map: Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]] = map,
    advance: Callable[[int, int], None] | None = None,
    budget: Budget = BUDGET,
) -> None:
    """Make the graph's classes equal to what their members give, doing only the missing work.

    Each write is a transaction that leaves the graph saying truly what it holds, so a run after a crash goes on
    from there. Until its last write a class counts as incomplete. All deleting comes before all adding, since the
    embedded store needs a checkpoint for each change between the two.

    Args:
        classes: For each class, by video id, a key that changes when the video's record does. No videos deletes it.
        map: May run on other processes, and keeps order.
        advance: Is told how many pairs of videos are done, and of how many.
    """
    numbers, damaged = count(store.next_number()), store.damaged(classes)
    lacking: dict[str, _Additions] = {}
    for label, keys in classes.items():
        kept = _remove_stale(store, label, keys, damaged.get(label, set()), budget)
        if keys:
            new = [member_of(it, next(numbers), keys[it], load(it), label) for it in sorted(keys.keys() - kept)]
            lacking[label] = _remove_unwanted(store, label, kept.values(), new, matcher, budget)
        else:
            store.remove_action(label)

    done, total = count(1), sum(len(own.pairs) for own in lacking.values())
    videos: dict[str, Row] = {}

    def additions(own: _Additions) -> Iterator[Group | Comparison]:
        for member in own.new:
            record = load(member.video)
            videos[member.video] = video_properties(member.video, record.info)
            yield group_of(member, record, matcher)
        tasks = [[(a.video, b.video) for a, b in task] for task in batches(own.pairs, lambda _: 1, PAIRS_PER_TASK)]
        found = chain.from_iterable(map(partial(compare_pairs, load, matcher, own.best, budget=budget), tasks))
        for pair, edges in zip(own.pairs, found, strict=True):
            yield Comparison(*pair, edges, own.rule)
            if advance:
                advance(next(done), total)

    # Small classes share each write, which costs the embedded store nearly as much as a large one.
    for batch in batches((it for own in lacking.values() for it in additions(own)), _cost, store.batch_edges):
        if groups := [it for it in batch if isinstance(it, Group)]:
            store.add_groups(groups)
        if comparisons := [it for it in batch if isinstance(it, Comparison)]:
            store.add_comparisons(comparisons)
    store.write(*store.setting("Video", "id", list(videos.values())))
    for label, own in lacking.items():
        _note_look_alikes(store, label, own.members)
        store.set_complete(label, True)


def _cost(addition: Group | Comparison) -> int:
    """In edges."""
    if isinstance(addition, Group):
        return len(addition.overlaps) + 4 * addition.member.proposals
    return len(addition.similar) + 1


def _remove_stale(
    store: GraphStore, label: str, keys: Mapping[str, str], damaged: set[str], budget: Budget
) -> dict[str, Member]:
    """Mark the class incomplete, and delete the members that have left or changed. Returns the others."""
    stored = store.members(label)
    stale = {video for video, member in stored.items() if keys.get(video) != member.key} | damaged
    store.set_complete(label, False)
    most_edges = max((member.proposals for member in stored.values()), default=1) ** 2 * budget.videos
    for videos in batches(sorted(stale), lambda _: most_edges, store.batch_edges):
        store.remove_members(label, videos)
    return {video: member for video, member in stored.items() if video not in stale}


def _remove_unwanted(
    store: GraphStore, label: str, kept: Iterable[Member], new: list[Member], matcher: Matcher, budget: Budget
) -> _Additions:
    """Delete the comparisons that the class will not have with its `new` members."""
    members = sorted([*kept, *new], key=lambda member: member.video)
    best = budget.edges_per_proposal(members)
    rule = graph_key(matcher, budget) + (f", best {best}" if best else "")
    wanted = dict.fromkeys((members[a].number, members[b].number) for a, b in choose_pairs(members, budget))
    compared, numbered = store.comparisons(label), {member.number: member for member in members}
    dropped = [(numbered[a], numbered[b]) for (a, b), by in compared.items() if by != rule or (a, b) not in wanted]
    for pairs in batches(dropped, lambda pair: pair[0].proposals * pair[1].proposals, store.batch_edges):
        store.remove_comparisons(label, pairs)
    missing = [(numbered[a], numbered[b]) for a, b in wanted if compared.get((a, b)) != rule]
    return _Additions(members, new, missing, best, rule)


def _note_look_alikes(store: GraphStore, label: str, members: Sequence[Member]) -> None:
    stored = store.look_alikes(label)
    wanted = {(a.video, b.video): (a, b) for a, b in closest_look_alikes(members)}
    rows = [
        {"video": a.video, "other": b.video, "label": label}
        | {"likeness": round(float(a.look @ b.look), 4), "identical": a.fingerprint == b.fingerprint}
        for videos, (a, b) in wanted.items()
        if videos not in stored
    ]
    if changed := sorted({video for video, _ in stored ^ wanted.keys()}):
        earlier = "MATCH (a:Video)-[l:LOOKS_LIKE {label: $label}]->(:Video) WHERE a.id IN $videos DELETE l"
        store.write((earlier, {"label": label, "videos": changed}), *store.joining("LOOKS_LIKE", rows))
