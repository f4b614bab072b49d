"""A detector's files, from a folder or the Hugging Face hub. Import transformers only after this."""

import os
from pathlib import Path

from tubegraph.core.errors import TubegraphError

# The hub's client reads these when it is imported.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_VERBOSITY", "error")


def file(name: str, filename: str) -> Path | None:
    """None if the detector has no such file."""
    from huggingface_hub import errors, hf_hub_download

    if Path(name).is_dir():
        return path if (path := Path(name, filename)).is_file() else None
    try:
        return Path(hf_hub_download(name, filename))
    except errors.RemoteEntryNotFoundError:
        return None
    except (OSError, ValueError) as error:
        raise unavailable(name) from error


def unavailable(name: str) -> TubegraphError:
    return TubegraphError(
        f"Cannot get the detector {name}. Check the name and connect to the network once, "
        "or give a downloaded copy with --detector FOLDER, or use --method paper, which needs no model"
    )
