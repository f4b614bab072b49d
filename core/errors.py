"""Failures that users can act on. Each message is one line that names the cause."""


class TubegraphError(Exception):
    """The job could not be done. The command line exits with 1."""


class UsageError(TubegraphError):
    """The request itself is wrong. The command line exits with 2."""


class UnreadableVideo(TubegraphError):
    """One file cannot be used. The message is the reason, and the run goes on without the file."""


class DamagedProject(TubegraphError):
    """A file that the project rests on is missing or damaged. The next command that changes the project restores it."""
