"""Letting a write tidy up when the process is told to stop.

Python runs signal handlers in the main thread alone, so on any other thread these do nothing.
"""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager


class _Terminated(BaseException):
    """SIGTERM, on its way through the ``finally`` clauses."""


@contextmanager
def _handled(number: int, handler: Callable[..., None]) -> Iterator[None]:
    before = signal.getsignal(number)
    # None is a handler of a program that embeds Python, which could not be put back.
    if before is None or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, before)


@contextmanager
def unwinding_on_sigterm() -> Iterator[None]:
    """Have SIGTERM unwind this block before it ends the process, unless it has a handler."""

    def unwind(*_: object) -> None:
        raise _Terminated

    if signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL:
        yield
        return
    try:
        with _handled(signal.SIGTERM, unwind):
            yield
    except _Terminated:
        signal.raise_signal(signal.SIGTERM)
        # The first process of a container is not ended by that.
        raise SystemExit(128 + signal.SIGTERM) from None


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C and SIGTERM back until this short block is over."""
    held: list[int] = []
    try:
        with ExitStack() as handlers:
            for number in signal.SIGINT, signal.SIGTERM:
                handlers.enter_context(_handled(number, lambda caught, _: held.append(caught)))
            yield
    finally:
        for caught in held:
            signal.raise_signal(caught)
