"""The threads that share work which leaves the GIL free."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

MAX_THREADS = 8
T = TypeVar("T")


@cache
def _pool_of(process: int) -> ThreadPoolExecutor:  # a forked child needs its own threads
    return ThreadPoolExecutor(MAX_THREADS, "amcdef-worker")


def pool() -> ThreadPoolExecutor:
    return _pool_of(os.getpid())


def default_threads() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, 4)


def share(work: Callable[[T], None], jobs: Sequence[T], threads: int) -> None:
    """Does every job, on this thread and on others up to that many."""
    waiting = iter(jobs)

    def take_turns() -> None:
        for job in waiting:
            work(job)

    helpers = [pool().submit(take_turns) for _ in range(min(threads, len(jobs)) - 1)]
    take_turns()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
