"""Which videos a person should look at first."""

from collections.abc import Container, Mapping

from tubegraph.core.results import Verdict, urgency


def checking_order(verdicts: Mapping[str, Verdict], reviewed: Container[str]) -> list[str]:
    """The videos of a class, the most urgent first."""
    return sorted(verdicts, key=lambda id: urgency(id, verdicts[id].instances, verdicts[id].flagged, id in reviewed))
