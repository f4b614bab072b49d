"""Why a video got its tubes, from the last solve and the graph."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

from tubegraph.core.claims import Claim
from tubegraph.core.results import Instance, Verdict
from tubegraph.graphstore.store import GraphStore
from tubegraph.ingest.hdf5 import DamagedRecord
from tubegraph.outputs.source import Project
from tubegraph.reports import ClassStatus
from tubegraph.storage.catalog import open_catalog

_EDGES = """MATCH (p:Proposal {label: $label, video: $video, place: $place})-[s:SIMILAR]-(q:Proposal)
WHERE q.selected RETURN q.video AS video, q.place AS place, s AS terms"""


@dataclass(frozen=True)
class Match:
    """A tube of another video of the class.

    Attributes:
        terms: The edge to it: `weight`, then each term of that.
    """

    video: str
    instance: Instance
    terms: Mapping[str, float]


@dataclass(frozen=True)
class TubeExplanation:
    """One tube, whose own terms are in `instance.evidence`.

    Attributes:
        matches: The other videos' tubes to which it has an edge, the closest first.
    """

    instance: Instance
    matches: tuple[Match, ...]

    @property
    def terms(self) -> dict[str, float]:
        """The mean of each term over the matches."""
        names = dict.fromkeys(name for match in self.matches for name in match.terms)
        return {name: fmean(match.terms[name] for match in self.matches if name in match.terms) for name in names}


@dataclass(frozen=True)
class ClassExplanation:
    """The video in one of its classes.

    Attributes:
        solved: Whether a solve has seen the video as it is now. If not, it has no tubes.
        out_of_date: Whether the next solve will look at the class again.
        in_graph: Whether the graph holds the class. If not, no tube has matches.
        tubes: The most confident first.
        runner_up: The best different tube that lost.
        pinned: Whether the user has corrected it in this class.
        decision: How the class's tubes were cut in time, and why.
        suggested: For a flagged video, the class that it fits better.
        claim: The frames that the class has in the video, and any doubt that other classes cast on it.
    """

    label: str
    solved: bool
    out_of_date: bool
    in_graph: bool
    flagged: bool
    tubes: tuple[TubeExplanation, ...]
    runner_up: TubeExplanation | None
    pinned: bool
    decision: str
    suggested: str | None
    claim: Claim


@dataclass(frozen=True)
class Explanation:
    """Why a video got its tubes.

    Attributes:
        pinned: Whether the user has corrected it. In a class that is out of date, the tubes may not show that yet.
        proposals: How many candidate tubes it has; None if its HDF5 file is lost.
    """

    video: str
    pinned: bool
    proposals: int | None
    classes: tuple[ClassExplanation, ...]


def explain(project: Project, name: str) -> Explanation:
    video = project.resolve(name)
    try:
        proposals = len(project.record(video).proposals.tubes)
    except DamagedRecord:
        proposals = None
    statuses, pin = project.status().classes, project.pins().get(video)
    with open_catalog(project.folder) as catalog:
        claims = catalog.claims()
    classes = []
    with project.open_graph() as store:
        for label, videos in project.classes().items():
            if video in videos:
                pinned = pin is not None and pin.speaks_for(label)
                claim = Claim() if pinned else claims.get(label, {}).get(video, Claim())
                classes.append(_in_class(store, label, video, project.verdicts(label), statuses[label], pinned, claim))
    return Explanation(video, pin is not None, proposals, tuple(classes))


def _in_class(
    store: GraphStore,
    label: str,
    video: str,
    verdicts: Mapping[str, Verdict],
    status: ClassStatus,
    pinned: bool,
    claim: Claim,
) -> ClassExplanation:
    in_graph = store.is_current(label)
    # Where tubes share a proposal, the most confident stands for it, as in the graph.
    selected = {(other, one.proposal): one for other, its in verdicts.items() for one in reversed(its.instances)}

    def explained(instance: Instance) -> TubeExplanation:
        if instance.proposal is None or not in_graph:
            return TubeExplanation(instance, ())
        matches = [
            Match(row["video"], other, {"weight": row["terms"]["weight"]} | dict(sorted(row["terms"].items())))
            for row in store.query(_EDGES, {"label": label, "video": video, "place": instance.proposal})
            if (other := selected.get((row["video"], row["place"])))
        ]
        matches.sort(key=lambda match: (-match.terms["weight"], match.video, match.instance.proposal))
        return TubeExplanation(instance, tuple(matches))

    verdict = verdicts.get(video, Verdict(()))
    tubes = tuple(map(explained, verdict.instances))
    runner_up = explained(verdict.runners_up[0]) if verdict.runners_up else None
    return ClassExplanation(
        label=label,
        solved=video in verdicts,
        out_of_date=status.out_of_date,
        in_graph=in_graph,
        flagged=verdict.flagged,
        tubes=tubes,
        runner_up=runner_up,
        pinned=pinned,
        decision=status.decision,
        suggested=verdict.suggested,
        claim=claim,
    )
