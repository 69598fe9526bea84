"""Forks give what this process would, and a failed one loses nothing."""

import subprocess
import sys
import textwrap

import pytest

from aquamotif._base.forks import mapped_aside

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")

PROGRAM = """
import os
from aquamotif._base import forks, threads
forks.allow()
parent = os.getpid()
with threads.limited_to(2):
"""


def run(body):
    """A process of its own has no other thread, and may be told to fork."""
    code = PROGRAM + textwrap.indent(textwrap.dedent(body), "    ")
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)


def test_a_library_call_works_in_its_own_process():
    seen = []
    with mapped_aside(seen.append, [1, 2, 3]) as results:
        assert results() == [None] * 3
    assert seen == [1, 2, 3]


@on_linux
def test_forks_keep_the_order():
    done = run("""
        with forks.mapped_aside(lambda item: (item, os.getpid() == parent), range(5)) as results:
            print(results())
    """)
    assert done.stdout.strip() == str([(item, False) for item in range(5)])


@on_linux
def test_the_share_of_a_fork_that_dies_is_done_again():
    done = run("""
        def task(item):
            if item == 3 and os.getpid() != parent:
                os._exit(1)
            return item
        with forks.mapped_aside(task, range(5)) as results:
            print(results())
    """)
    assert done.stdout.strip() == "[0, 1, 2, 3, 4]"


@on_linux
def test_an_error_is_raised_once_in_the_parent():
    done = run("""
        with forks.mapped_aside(lambda item: 1 / item, range(4)) as results:
            results()
    """)
    assert done.returncode == 1
    assert done.stderr.count("ZeroDivisionError") == 1
