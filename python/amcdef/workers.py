"""The threads that share work which leaves the GIL free."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

MAX_THREADS = 8
T = TypeVar("T")
R = TypeVar("R")


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:  # a forked child needs its own
    return ThreadPoolExecutor(threads, "amcdef-worker")


def _offered(threads: int, work: Callable[..., R], *arguments: object) -> Future[R]:
    """Whoever offers work must cancel it, and do it, if no thread has taken it up."""
    try:
        return _pool(threads, os.getpid()).submit(work, *arguments)
    except RuntimeError:  # pools close once the main thread has returned
        return Future()


def default_threads() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, 4)


def share(work: Callable[[T], None], jobs: Sequence[T], threads: int) -> None:
    """Does every job, on this thread and on others up to that many."""
    waiting = iter(jobs)

    def take_turns() -> None:
        for job in waiting:
            work(job)

    helpers = [_offered(MAX_THREADS - 1, take_turns) for _ in range(min(threads, len(jobs)) - 1)]
    take_turns()
    for helper in helpers:
        if not helper.cancel():
            helper.result()


def overlapped(work: Callable[[T], R], jobs: Iterable[T]) -> list[R]:
    """Each job's result. Another thread starts on them while this one is still finding more.

    It is always the same thread, because the allocator keeps freed memory for each.
    """
    offers = [(job, _offered(1, work, job)) for job in jobs]
    return [work(job) if offer.cancel() else offer.result() for job, offer in offers[::-1]][::-1]
