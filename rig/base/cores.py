"""Sharing work out among the cores: in threads, or in child processes."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from queue import SimpleQueue
from typing import Protocol, TypeVar

AHEAD = 8  # items begun for each thread before their results are taken


class Closeable(Protocol):
    def close(self) -> None: ...


Worker = TypeVar("Worker", bound=Closeable)
Item = TypeVar("Item")
Result = TypeVar("Result")


def core_count() -> int:
    return len(os.sched_getaffinity(0))


def in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> Iterator[Result]:
    """Results in the order of `items`. Unlike an executor's `map`, it holds few of either."""
    threads = threads or core_count()
    under_way: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            under_way.append(pool.submit(work, item))
            if len(under_way) > AHEAD * threads:
                yield under_way.popleft().result()
        while under_way:
            yield under_way.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def share_out(
    new_worker: Callable[[], Worker], work: Callable[[Worker, Item], Result], items: Sequence[Item]
) -> Iterator[Result]:
    """Results in the order of `items`. A worker, such as a `Child`, has one item at a time."""
    cores = max(min(core_count(), len(items)), 1)
    idle: SimpleQueue[Worker] = SimpleQueue()

    def with_worker(item: Item) -> Result:
        worker = idle.get()
        try:
            return work(worker, item)
        finally:
            idle.put(worker)

    with ExitStack() as stack:
        for _ in range(cores):
            idle.put(stack.enter_context(closing(new_worker())))
        yield from in_threads(with_worker, items, cores)
