"""How many threads a call may use, and threads for what NumPy and Arrow run without the GIL."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import lru_cache
from itertools import chain, islice
from numbers import Integral
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from aquamotif._base.errors import InputError

T = TypeVar("T")
R = TypeVar("R")

_MOST_THREADS = 16
"""Each thread holds a block in memory, and Python's share of the work limits the gain."""

_outer_n_jobs: ContextVar[int | None] = ContextVar("n_jobs", default=None)


@contextmanager
def limited_to(n_jobs: int | None) -> Iterator[None]:
    """Hold all work inside this block to `n_jobs`: block passes, kernels and linear algebra."""
    n_jobs = check_n_jobs(n_jobs)
    if n_jobs == _outer_n_jobs.get():
        yield
        return
    token = _outer_n_jobs.set(n_jobs)
    try:
        with _native_pools(len(sys.modules)).limit(limits=count_threads(n_jobs)):
            yield
    finally:
        _outer_n_jobs.reset(token)


def without_native_threads() -> AbstractContextManager[object]:
    """Hold BLAS and OpenMP to the calling thread, for work whose steps are too small to share."""
    return _native_pools(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _native_pools(n_modules: int) -> ThreadpoolController:
    """Find the BLAS and OpenMP pools. That takes milliseconds, and only an import can add one."""
    return ThreadpoolController()


def check_n_jobs(n_jobs: object) -> int | None:
    """Return `n_jobs` as the kernels take it. None stands for that of the call around this one."""
    if n_jobs is None:
        return _outer_n_jobs.get()
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise InputError(f"n_jobs must be None (every core) or a non-zero integer, not {n_jobs!r}")
    return max(-(2**16), min(int(n_jobs), 2**16))


def count_threads(n_jobs: int | None) -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    wanted = check_n_jobs(n_jobs) or cores
    return max(1, min(wanted if wanted > 0 else cores + 1 + wanted, _MOST_THREADS))


@contextmanager
def meanwhile(task: Callable[[], object], n_jobs: int | None = None) -> Iterator[None]:
    """Run a task beside this block, or after it if there is one thread. The block's error comes first."""
    if count_threads(n_jobs) == 1:
        yield
        task()
        return
    # Ctrl-C while a thread starts would leave it unknown to the pool, and running behind our back.
    permission: Future[None] = Future()

    def once_permitted() -> None:
        permission.result()
        task()

    with ThreadPoolExecutor(1, initializer=_outer_n_jobs.set, initargs=(1,)) as pool:
        try:
            running = pool.submit(once_permitted)
            permission.set_result(None)
        finally:
            permission.cancel()
        yield
        running.result()


def ordered_map(task: Callable[[T], R], items: Iterable[T], n_jobs: int | None) -> Iterator[R]:
    """Map on threads, in order, reading no further ahead than the threads can use."""
    n_threads, items = count_threads(n_jobs), iter(items)
    first = list(islice(items, 2))
    if n_threads == 1 or len(first) < 2:
        yield from map(task, chain(first, items))
        return
    # A task has its one thread, and starts no more.
    pool = ThreadPoolExecutor(n_threads, initializer=_outer_n_jobs.set, initargs=(1,))
    running: deque[Future[R]] = deque()
    try:
        for item in chain((first.pop(0) for _ in range(2)), items):
            running.append(pool.submit(task, item))
            if len(running) > n_threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
