"""Which videos a person should look at first."""

from collections.abc import Container, Mapping

from tubegraph.core.results import Verdict


def checking_order(verdicts: Mapping[str, Verdict], reviewed: Container[str]) -> list[str]:
    """The videos of a class, those likeliest to be wrong first: flagged, then least confident. Reviewed ones last."""

    def urgency(video: str) -> tuple[bool, bool, float, str]:
        verdict = verdicts[video]
        confidence = max((instance.confidence for instance in verdict.instances), default=0.0)
        return video in reviewed, not verdict.flagged, confidence, video

    return sorted(verdicts, key=urgency)
