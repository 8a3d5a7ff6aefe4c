"""Sharing work out among the cores: in threads, or in child processes."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from queue import SimpleQueue
from typing import Protocol

AHEAD = 8  # items begun for each thread before their results are taken


class Closeable(Protocol):
    def close(self) -> None: ...


def core_count() -> int:
    return len(os.sched_getaffinity(0))


def in_threads[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> Iterator[Result]:
    """Results in the order of `items`. It holds few of either at a time."""
    threads = threads or core_count()
    pool = ThreadPoolExecutor(threads)
    try:
        yield from pool.map(work, items, buffersize=AHEAD * threads)
    finally:
        pool.shutdown(cancel_futures=True)


def share_out[Worker: Closeable, Item, Result](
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
