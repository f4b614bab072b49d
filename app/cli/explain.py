"""The command that tells why a video got its tubes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import typer

from tubegraph.cli.common import ProjectOption, VideoArgument, open_project, print_rows, say
from tubegraph.core.claims import UNTIL_THE_END
from tubegraph.core.names import counted
from tubegraph.project import DEFAULT_FOLDER

if TYPE_CHECKING:
    from tubegraph.core.results import Instance
    from tubegraph.outputs.explaining import ClassExplanation, Explanation, TubeExplanation

CLOSEST = 5

commands = typer.Typer()


@commands.command()
def explain(video: VideoArgument, project: ProjectOption = DEFAULT_FOLDER) -> None:
    """Show why a video got its tubes: each term, the closest matches and the runner-up."""
    found = open_project(project).explain(video)
    proposals = "its proposals are lost" if found.proposals is None else counted(found.proposals, "proposal")
    for place, part in enumerate(found.classes):
        if place:
            print()
        say(f"{found.video}: class {part.label}, {proposals}")
        for line in _remarks(found, part):
            say(line)
        for number, tube in enumerate(part.tubes, 1):
            _print_tube(f"Tube {number}", tube, part.in_graph)
            _print_matches(tube)
        if part.runner_up:
            _print_tube("Runner-up", part.runner_up, part.in_graph)
        elif part.tubes and not part.pinned:
            print("\nNo runner-up: no different tube is left.")


def _remarks(found: Explanation, part: ClassExplanation) -> Iterator[str]:
    if part.pinned:
        yield "Pinned: you have corrected this video; `tubegraph unpin` takes that back."
    if not part.solved:
        yield "Not solved yet: run `tubegraph solve`."
        return
    if part.out_of_date:
        yield "Out of date: what follows is from the last solve; run `tubegraph solve`."
    if part.flagged and part.pinned and not part.out_of_date:
        yield "Flagged: a part of your correction fits no proposal, and gave no tube; give it boxes."
    elif part.flagged:
        yield f"Flagged: {part.claim.doubt or _own_doubt(part)}."
    if part.flagged and part.suggested:
        yield f"Suggested: it fits the class {part.suggested} better."
    if spans := [f"{it.first}-{it.last}" for it in part.claim.parts if it.first <= it.last < UNTIL_THE_END]:
        yield f"Looked for only in frames {', '.join(spans)}, by the rough times or as other classes fit the rest."
    if part.decision:
        yield f"Timing of the class: {part.decision}"
    if part.tubes:
        return
    if part.pinned and not part.out_of_date:
        yield "No tube: your correction gives none in this class."
    elif found.proposals != 0:
        yield "No tube: no proposal was chosen."
    else:
        yield "No tube: no actor was found in this video."


def _own_doubt(part: ClassExplanation) -> str:
    if not part.tubes:
        return "it has no tube"
    if len(part.tubes) < len(part.claim.parts):
        return "no actor was found in one of its stretches"
    return "its actor was hardly seen, or is unlike its class's as a whole, so its label may be wrong"


def _print_tube(title: str, tube: TubeExplanation, in_graph: bool) -> None:
    instance = tube.instance
    pinned = ", pinned" if instance.pinned else ""
    print(f"\n{title}: frames {_frames(instance)}, confidence {instance.confidence:.2f}{pinned}")
    if instance.evidence:
        print(f"Evidence: {_terms(instance.evidence)}")
    if tube.matches:
        print(f"Mean of {counted(len(tube.matches), 'edge')} to other videos' tubes: {_terms(tube.terms)}")
    elif instance.proposal is None:
        print("No matches: no proposal stands for this tube in the graph.")
    elif in_graph:
        print("No matches: it has no edge to another video's tube.")
    else:
        print("Matches unknown: the graph lacks this class; run `tubegraph solve`.")


def _print_matches(tube: TubeExplanation) -> None:
    if tube.matches:
        print_rows(
            [
                {"closest match": match.video, "frames": _frames(match.instance)}
                | {name: f"{match.terms[name]:.3f}" if name in match.terms else "" for name in tube.terms}
                for match in tube.matches[:CLOSEST]
            ]
        )


def _frames(instance: Instance) -> str:
    return f"{instance.tube.first}-{instance.tube.last}"


def _terms(values: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {value:.3f}" for name, value in values.items())
