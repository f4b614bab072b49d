import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from clips import figure_boxes, moving_figure, write_clip
from typer.testing import CliRunner

from tubegraph import Project
from tubegraph.cli import app
from tubegraph.core.errors import UsageError
from tubegraph.methods.paper.matching import PaperMatcher

FRAMES = 24
WALKS = [f"[b]Walk/{number}.mp4" for number in range(4)]
FIRST, EMPTY, ALONE = WALKS[0], "[b]Walk/empty.mp4", "Alone/only.mp4"


@pytest.fixture(scope="module")
def solved(tmp_path_factory):
    """Each walk has three proposals: the figure, its upper half, and a corner. One video has none."""
    root = tmp_path_factory.mktemp("explain")
    figure = figure_boxes(FRAMES)
    three = [figure, figure * [1, 1, 1, 0.4], np.tile([2, 2, 30, 40], (FRAMES, 1))]
    for seed, (video, tubes) in enumerate((dict.fromkeys(WALKS, three) | {EMPTY: [], ALONE: [figure]}).items()):
        write_clip(root / "videos" / video, moving_figure(FRAMES, seed=seed))
        tracks = root / "tracks" / f"{video}.txt"
        tracks.parent.mkdir(parents=True, exist_ok=True)
        tracks.write_text(
            "".join(
                f"{frame},{track},{x1},{y1},{x2 - x1},{y2 - y1},1\n"
                for track, boxes in enumerate(tubes, 1)
                for frame, (x1, y1, x2, y2) in enumerate(boxes, 1)
            )
        )
    project = Project(root / "project", workers=1)
    assert not project.annotate(root / "videos", method="paper", proposals=str(root / "tracks"), instances=1).skipped
    return project


@pytest.fixture
def project(solved, tmp_path):
    return Project(shutil.copytree(solved.folder, tmp_path / "copy"), workers=1)


def printed(project, video):
    return CliRunner().invoke(app, ["explain", video, "--project", str(project.folder)], catch_exceptions=False).stdout


def pin(project, video, tubes):
    file = project.folder.parent / "correction.json"
    file.write_text(json.dumps({"videos": {video: {"tubes": tubes}}}))
    project.pin(file)


@pytest.mark.parametrize("store", ["embedded", pytest.param("neo4j", marks=pytest.mark.neo4j)])
def test_the_terms_are_those_that_the_matcher_gives_for_the_selected_tubes(project, store, request):
    if store == "neo4j":
        project.rebuild(graph=request.getfixturevalue("neo4j_address"))
    verdicts = project.verdicts("[b]Walk")
    # Edges are stored once, so a video in the middle has them in both directions.
    video = WALKS[1]
    [part] = project.explain(video).classes
    assert [tube.instance for tube in part.tubes] == list(verdicts[video].instances)
    assert part.runner_up.instance == verdicts[video].runners_up[0]
    for tube in (*part.tubes, part.runner_up):
        expected = {}
        for other in set(WALKS) - {video}:
            terms = PaperMatcher().compare(project.record(video), project.record(other))
            cell = tube.instance.proposal, verdicts[other].instances[0].proposal
            expected[other] = {name: float(matrix[cell]) for name, matrix in terms.items()}
        assert sorted(match.video for match in tube.matches) == sorted(expected)
        weights = [match.terms["weight"] for match in tube.matches]
        assert weights == sorted(weights, reverse=True)
        for match in tube.matches:
            assert match.terms == pytest.approx(expected[match.video], abs=1e-4)
        means = {name: np.mean([terms[name] for terms in expected.values()]) for name in terms}
        assert tube.terms == pytest.approx(means, abs=1e-4)


def test_the_command_prints_each_term_the_matches_and_the_runner_up(solved):
    [tube] = solved.explain(FIRST).classes[0].tubes
    text = printed(solved, "0")
    assert text.startswith("[b]Walk/0.mp4: class [b]Walk, 3 proposals\nTiming of the class: ")
    assert f"{solved.status().classes['[b]Walk'].decision}\n\nTube 1: frames 0-23, confidence " in text
    for name, value in (tube.terms | dict(tube.instance.evidence)).items():
        assert f"{name} {value:.3f}" in text
    listed = [line.split()[0] for line in text.splitlines()[1:] if line.startswith("[b]Walk/")]
    assert listed == [match.video for match in tube.matches]
    assert "\nRunner-up: frames 0-23" in text


def test_a_video_without_proposals(solved):
    assert "No tube: no actor was found" in printed(solved, EMPTY)


def test_the_only_video_of_a_class(solved):
    text = printed(solved, ALONE)
    assert "1 proposal\n" in text
    assert "No matches: it has no edge" in text
    assert "No runner-up" in text


def test_a_pin_before_and_after_the_solve(project):
    pin(project, FIRST, [{"exact": [[3, 120, 60, 150, 100], [4, 120, 60, 150, 100]]}])
    before = printed(project, FIRST)
    assert "Pinned:" in before
    assert "Out of date:" in before
    assert "Tube 1: frames 0-23" in before
    project.solve()
    after = printed(project, FIRST)
    assert "Tube 1: frames 3-4, confidence 1.00, pinned" in after
    assert "Out of date:" not in after


def test_a_video_pinned_as_empty_is_nobodys_match(project):
    pin(project, FIRST, [])
    project.solve()
    assert "No tube: your correction gives none" in printed(project, FIRST)
    assert {match.video for match in project.explain(WALKS[1]).classes[0].tubes[0].matches} == set(WALKS[2:])


def test_a_pinned_span_with_no_actor_to_follow_does_not_blame_the_label(project):
    pin(project, EMPTY, [{"span": [2, 9]}])
    project.solve()
    text = printed(project, EMPTY)
    assert "Flagged: a part of your correction fits no proposal" in text
    assert "label may be wrong" not in text


def test_a_flagged_video(solved, monkeypatch):
    verdicts = dict(solved.verdicts("[b]Walk"))
    verdicts[FIRST] = replace(verdicts[FIRST], flagged=True, suggested="Alone")
    monkeypatch.setattr(Project, "verdicts", lambda *_: verdicts)
    assert "Flagged:" in printed(solved, FIRST)
    assert "Suggested: it fits the class Alone better." in printed(solved, FIRST)
    assert "Flagged:" not in printed(solved, WALKS[1])


def test_a_video_that_joined_a_second_class_is_unsolved_there(project, solved):
    labels = project.folder.parent / "labels.csv"
    labels.write_text(f"video,label\n{ALONE},Alone\n{ALONE},[b]Walk\n")
    project.add(solved.folder.parent / "videos", labels)
    assert {part.label: part.solved for part in project.explain(ALONE).classes} == {"Alone": True, "[b]Walk": False}
    assert printed(project, ALONE).endswith("class [b]Walk, 1 proposal\nNot solved yet: run `tubegraph solve`.\n")


def test_a_lost_graph_is_not_mistaken_for_a_lack_of_matches(project):
    for file in project.folder.glob("graph.lbug*"):
        file.unlink()
    assert "Matches unknown: the graph lacks this class" in printed(project, FIRST)


def test_an_unknown_video_is_named(solved):
    with pytest.raises(UsageError, match="no video nowhere"):
        solved.explain("nowhere")
