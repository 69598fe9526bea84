"""Work in pure Python, such as drawing, on the other cores.

Only a program may fork, since a library cannot know what else its process holds. So this is off
until the command turns it on.
"""

import multiprocessing
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection
from typing import TypeVar

from aquamotif._base.threads import count_threads, limited_to

T = TypeVar("T")
R = TypeVar("R")

_MOST_FORKS = 4
"""Each takes memory of its own, and the work is seldom long enough for more."""
_is_allowed = False


def allow() -> None:
    """Let `mapped_aside` fork from now on, where that is safe."""
    global _is_allowed
    # On macOS the system's own libraries do not survive a fork.
    _is_allowed = sys.platform == "linux"


@contextmanager
def mapped_aside(task: Callable[[T], R], items: Sequence[T]) -> Iterator[Callable[[], list[R]]]:
    """Start a task on each item, and give a function that waits for the results.

    Without forks that function does the work itself. It also repeats the share of a fork that
    failed, so an error is raised in the usual way.
    """
    n_forks = min(count_threads(None), _MOST_FORKS, len(items))
    # Another thread could hold a lock, which the fork would then wait for in vain.
    if not _is_allowed or n_forks < 2 or threading.active_count() > 1:
        yield lambda: [task(item) for item in items]
        return
    shares = [items[first::n_forks] for first in range(n_forks)]
    with ExitStack() as stack:
        pipes = [stack.enter_context(_forked(task, share)) for share in shares]

        def results() -> list[R]:
            parts = [_received(*own, task) for own in zip(pipes, shares, strict=True)]
            return [parts[place % n_forks][place // n_forks] for place in range(len(items))]

        yield results


@contextmanager
def _forked(task: Callable[[T], R], share: Sequence[T]) -> Iterator[Connection]:
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def work() -> None:
        # The parent answers Ctrl-C. If it is gone, sending fails and so ends the fork.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        receiver.close()
        with suppress(Exception), limited_to(1):
            sender.send([task(item) for item in share])

    process = context.Process(target=work, daemon=True)
    with sender, suppress(OSError):
        process.start()
    try:
        yield receiver
    finally:
        if process.pid is not None:
            process.kill()
            process.join()
        receiver.close()


def _received(pipe: Connection, share: Sequence[T], task: Callable[[T], R]) -> list[R]:
    with suppress(EOFError, OSError):
        return list(pipe.recv())
    return [task(item) for item in share]
