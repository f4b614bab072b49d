"""Workers on a Dask cluster. They reach the videos and the project by the same paths as this machine."""

import asyncio
import logging
import threading
import time
import warnings
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError, Future
from pathlib import Path
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from tubegraph.core.errors import TubegraphError, UsageError
from tubegraph.storage.manifest import is_project
from tubegraph.workers.local import Workers

T = TypeVar("T")
R = TypeVar("R")

CONNECT_SECONDS = 10
RECOUNT_SECONDS = 5
# A process has one copy of each model, which threads cannot share.
_ONE_AT_A_TIME = threading.Lock()
_log = logging.getLogger(__name__)


class ClusterWorkers(Workers):
    def __init__(self, address: str, folder: Path) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise UsageError("A cluster needs Dask: run `pip install '.[cluster]'` in Tubegraph's clone") from None
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise TubegraphError(f"No Dask scheduler answers at {address}: {error}") from error
        self._address, self._folder = address, folder
        threads = self._client.nthreads().values()
        self._count, self._counted = len(threads), time.monotonic()
        if not threads:
            _log.warning("The cluster has no workers yet; waiting for them")
        elif max(threads) > 1:
            _log.warning("Each Dask worker uses one core only; start them with --nworkers CORES --nthreads 1")

    def capacity(self) -> int:
        """Two for each worker, so that none waits for the network. Workers may come and go."""
        if self._client.status != "running":
            raise TubegraphError(f"Lost the Dask scheduler at {self._address}")
        if time.monotonic() - self._counted > RECOUNT_SECONDS:
            self._count, self._counted = len(self._client.nthreads()), time.monotonic()
        return 2 * max(1, self._count)

    def submit(self, function: Callable[[T], R], item: T) -> Future[R]:
        with warnings.catch_warnings():
            # A class's edges are large, and are sent once.
            warnings.filterwarnings("ignore", "Sending large graph")
            remote = self._client.submit(_Task(self._folder, function, item), pure=False)
        # The futures of Dask's own `get_executor` never end if fetching the result fails.
        return asyncio.run_coroutine_threadsafe(_fetched(remote), self._client.loop.asyncio_loop)

    def died(self, future: Future[Any]) -> bool:
        from distributed import KilledWorker

        if future.cancelled() or isinstance(future.exception(), CancelledError):
            raise TubegraphError(f"Lost the Dask scheduler at {self._address}")
        return isinstance(future.exception(), KilledWorker)

    def limit(self, most: int | None) -> None:
        """The cluster's size is the user's."""

    def rest(self) -> None:
        """The cluster's processes are the user's."""

    def close(self) -> None:
        self._client.close()


async def _fetched(remote: Awaitable[R]) -> R:
    return await remote


class _Task:
    """Opaque to Dask, which would otherwise search the arguments for tasks of its own."""

    def __init__(self, folder: Path, function: Callable[[Any], Any], item: Any) -> None:
        self.folder, self.function, self.item = folder, function, item

    def __call__(self) -> Any:
        import cv2

        if not is_project(self.folder):
            raise TubegraphError(f"A cluster worker cannot see {self.folder}; the project must be on shared storage")
        cv2.setNumThreads(1)
        with _ONE_AT_A_TIME, threadpool_limits(1):
            return self.function(self.item)
