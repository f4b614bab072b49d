"""Doing work on several threads while its input is still being read."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


def starmap_in_threads(work: Callable[..., T], items: Iterable[tuple[object, ...]], threads: int) -> Iterator[T]:
    """As `itertools.starmap`. Unlike `Executor.map`, it draws only one item more than there are threads."""
    with ThreadPoolExecutor(threads) as pool:
        under_way = deque[Future[T]]()
        for item in items:
            under_way.append(pool.submit(work, *item))
            while under_way and (under_way[0].done() or len(under_way) > threads):
                yield under_way.popleft().result()
        yield from (future.result() for future in under_way)
