"""Running tasks elsewhere. Local processes and a cluster differ only in how one task is sent off."""

import os
import signal
import threading
import time
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

import psutil
from threadpoolctl import threadpool_limits

from tubegraph.core.errors import TubegraphError

T = TypeVar("T")
R = TypeVar("R")

WORKER_BYTES = 900 * 2**20
OWN_GROUPS, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# About what starting workers costs: shorter jobs are over sooner in this process.
INLINE_SECONDS = 3.0
ONE_THREAD = dict.fromkeys(
    (
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
        "NUMBA_NUM_THREADS",
        "OPENCV_FOR_THREADS_NUM",
    ),
    "1",
)


class WorkerDied(TubegraphError):
    """A task took its process down, and again when it was tried alone."""

    def __init__(self, message: str = "a worker process crashed, or was killed for lack of memory") -> None:
        super().__init__(message)


class Workers(ABC):
    @abstractmethod
    def capacity(self) -> int:
        """How many tasks to have under way."""

    @abstractmethod
    def submit(self, function: Callable[[T], R], item: T) -> Future[R]: ...

    @abstractmethod
    def died(self, future: Future[Any]) -> bool:
        """Whether this finished task lost its process."""

    @abstractmethod
    def close(self) -> None:
        """Stop at once, whatever is under way."""

    @abstractmethod
    def limit(self, most: int | None) -> None:
        """Until the next `rest`, use no more workers than this, unless the user chose their number."""

    @abstractmethod
    def rest(self) -> None:
        """Give back the memory of the models that the last job loaded, where that is ours to do."""

    def threads(self, share: float) -> int:
        """How many cores a task may use that is this share of its job."""
        return 1

    def completed(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[tuple[T, R | WorkerDied]]:
        """Each item with its result, as soon as there is one. Items are drawn only as workers come free.

        An item that loses its process is tried again with nothing else under way. It may have been waiting behind the
        one that crashed, or short of memory because of the others.
        """
        waiting = iter(items)
        running: dict[Future[R], tuple[T, bool]] = {}
        suspects: list[T] = []

        def fill() -> None:
            if suspects and not running:
                item = suspects.pop(0)
                running[self.submit(function, item)] = item, True
            if not suspects and not any(alone for _, alone in running.values()):
                for item in islice(waiting, max(0, self.capacity() - len(running))):
                    running[self.submit(function, item)] = item, False

        fill()
        while running:
            finished: list[tuple[T, R | WorkerDied]] = []
            for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                item, alone = running.pop(future)
                if not self.died(future):
                    finished.append((item, future.result()))
                elif alone:
                    finished.append((item, WorkerDied()))
                else:
                    suspects.append(item)
            fill()
            yield from finished

    def map(self, function: Callable[[T], R], items: Iterable[T], long: bool = False) -> Iterator[R]:
        """Results in the order of the items. `long` says that the job is known to be worth starting workers."""
        ready: dict[int, R] = {}
        turn = 0
        for (place, _), result in self.completed(lambda pair: function(pair[1]), enumerate(items)):
            if isinstance(result, WorkerDied):
                raise result
            ready[place] = result
            while turn in ready:
                yield ready.pop(turn)
                turn += 1


class LocalWorkers(Workers):
    """Single-threaded processes, started on demand. Each has its own executor, so a crash costs one task only."""

    def __init__(self, count: int | None = None) -> None:
        self._chosen = count
        self._count: int | None = None
        self._executors: dict[Any, Future[Any]] = {}
        self._inline_seconds = 0.0

    def capacity(self) -> int:
        self._count = self._count or self._chosen or default_count()
        return self._count

    def threads(self, share: float) -> int:
        return max(1, round(share * self.capacity()))

    def limit(self, most: int | None) -> None:
        if most and not self._chosen:
            self._count = min(most, self.capacity())

    def submit(self, function: Callable[[T], R], item: T) -> Future[R]:
        # Unlike multiprocessing, loky does not run the user's script again in each worker, and it sends closures.
        from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

        # loky replaces a worker whose memory has grown, which is welcome and needs no warning.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        idle = next((executor for executor, last in self._executors.items() if last.done()), None)
        executor = idle or ProcessPoolExecutor(1, initializer=_start_worker, initargs=(os.getpid(),), env=ONE_THREAD)
        try:
            future: Future[R] = executor.submit(function, item)
        except BrokenProcessPool:
            del self._executors[executor]
            return self.submit(function, item)
        self._executors[executor] = future
        return future

    def died(self, future: Future[Any]) -> bool:
        from joblib.externals.loky import BrokenProcessPool

        return isinstance(future.exception(), BrokenProcessPool)

    def rest(self) -> None:
        self.close()
        self._count = None

    def close(self) -> None:
        while self._executors:
            self._executors.popitem()[0].shutdown(kill_workers=True)

    def map(self, function: Callable[[T], R], items: Iterable[T], long: bool = False) -> Iterator[R]:
        """Works in this process until the job proves long enough to be worth the workers."""
        waiting = iter(items)
        for item in waiting:
            if (long or self._inline_seconds > INLINE_SECONDS) and self.capacity() > 1:
                yield from super().map(function, chain([item], waiting))
                return
            start = time.monotonic()
            # As in a worker: the number of threads changes the rounding of sums.
            with threadpool_limits(1):
                result = function(item)
            self._inline_seconds += time.monotonic() - start
            yield result


def default_count() -> int:
    """A worker for each core that this process may use, as far as memory allows."""
    import joblib

    memory = min([psutil.virtual_memory().available, *(limit - WORKER_BYTES // 2 for limit in _memory_limits())])
    return int(max(1, min(joblib.cpu_count(), memory // WORKER_BYTES)))


def _memory_limits() -> Iterator[int]:
    """Containers and SLURM set their limit on a control group, of version 1 or 2, which psutil does not see."""
    for line in OWN_GROUPS.read_text().splitlines() if OWN_GROUPS.exists() else ():
        _, controller, name = line.split(":", 2)
        if controller in ("", "memory"):
            group = Path(name.lstrip("/"))
            for level in (group, *group.parents):
                limit = GROUPS / controller / level / ("memory.limit_in_bytes" if controller else "memory.max")
                if limit.exists() and (text := limit.read_text().strip()).isdigit():
                    yield int(text)


def _start_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed."""

    def follow() -> None:
        while psutil.Process().ppid() == parent and psutil.pid_exists(parent):
            time.sleep(0.3)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()
