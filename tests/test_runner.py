"""Long calls can be interrupted, share the interpreter, survive a fork and show progress."""

import multiprocessing
import os
import signal
import subprocess
import sys
import textwrap
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from joblib import Parallel, delayed

from aquamotif._base.threads import meanwhile
from aquamotif.bicluster import CCC
from aquamotif.cluster import DBAKMeans, KMeans
from naive import workloads

PRELUDE = """
import os, signal, threading, time
import numpy as np
import aquamotif as am
from aquamotif.bicluster import CCC, Lagged
from aquamotif.cluster import SOM, Agglomerative, DBAKMeans, KMeans, sweep
from aquamotif.metrics import dtw, dtw_barycenter, dtw_matrix, silhouette_score
from naive import workloads
"""
LONG_CALLS = [
    "CCC(300, 7, max_errors=2, max_patterns=10**9).fit(big)",
    "Lagged(20, 7, 300, max_patterns=10**9).fit(big)",
    "found.significant(correction='rotations', n_rotations=99_999)",
    "noisy.log10_p()",
    "noisy.sort('area').without_overlap(1)",
    "dtw(points.ravel()[:400_000], points.ravel()[:400_000])",
    "dtw_matrix(big)",
    "dtw_barycenter(big, max_iter=1000, tol=0)",
    "silhouette_score(points, np.arange(len(points)) % 5)",
    "KMeans(30, n_init=10**6).fit(points[:200])",
    "KMeans(2000, init='random', max_iter=10**6, tol=0).fit(points)",
    "KMeans(50_000).fit(points)",
    "DBAKMeans(30).fit(big)",
    "Agglomerative().fit(points)",
    "Agglomerative(linkage='centroid').fit(points)",
    "SOM((30, 30), n_epochs=1000).fit(points)",
    "sweep(points, KMeans(), range(2, 500))",
    "am.read_meters([table] * 500)",
    "am.summarize([table] * 5000)",
    "am.analyze(town).write(folder)",
]


def run(code, **environment):
    environment = os.environ | {"PYTHONPATH": os.path.dirname(__file__)} | environment
    program = PRELUDE + textwrap.dedent(code)
    return subprocess.run(
        [sys.executable, "-c", program],
        env=environment,
        capture_output=True,
        text=True,
        timeout=300,
    )


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs POSIX timers")
def test_ctrl_c_stops_every_long_call(tmp_path):
    """Each would run for many seconds. Time is counted in CPU seconds, which a busy machine does not stretch."""
    result = run(f"""
        big = workloads.resort(7000, 700)
        found = CCC(20, 7).fit(workloads.resort()).patterns_
        noisy = CCC(200, 7, max_errors=1).fit(workloads.resort(7000, 200)).patterns_
        points, folder = np.random.default_rng(0).random((400_000, 16)), {str(tmp_path)!r}
        town = am.datasets.make_town(1000).readings
        table = town.volumes[:30].stack().reset_index()
        am.analyze, am.summarize
        def press(*_):
            raise KeyboardInterrupt
        signal.signal(signal.SIGALRM, press)
        for call in {LONG_CALLS}:
            signal.setitimer(signal.ITIMER_REAL, 0.15)
            began = time.process_time()
            try:
                eval(call)
                signal.setitimer(signal.ITIMER_REAL, 0)
                print("finished", call)
            except KeyboardInterrupt:
                print("stopped" if time.process_time() - began < 2 * os.cpu_count() else "late", call)
    """)
    assert result.stdout.splitlines() == [f"stopped {call}" for call in LONG_CALLS], result.stderr


@pytest.mark.parametrize(("setting", "shown"), [({}, False), ({"AQUAMOTIF_PROGRESS": "1"}, True)])
def test_a_bar_shows_only_when_someone_is_looking(setting, shown):
    code = """
        found = CCC(20, 7).fit(workloads.resort()).patterns_
        threading.Timer(1.6, signal.raise_signal, [signal.SIGINT]).start()
        try:
            found.significant(correction="rotations", n_rotations=99_999)
        except KeyboardInterrupt:
            print("stopped")
    """
    result = run(code, **setting)
    assert result.stdout == "stopped\n"
    assert ("Calibrating" in result.stderr) if shown else result.stderr == ""


def count(_=None):
    return len(CCC(20, 7, max_errors=1, n_jobs=2).fit(workloads.resort(300, 100)).patterns_)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_calls_work_in_a_forked_child():
    expected = count()
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(count() != expected)
    )
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


def test_calls_from_several_threads():
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(count, range(8))) == {count()}


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_calls_under_joblib(backend):
    """Loky hands a large array to its workers as a read-only memory map."""
    X = workloads.resort(400, 100).astype(float)
    models = [KMeans(4, random_state=0), DBAKMeans(3, radius=2, random_state=0)]
    labels = Parallel(2, backend=backend, max_nbytes=1000)(
        delayed(m.fit_predict)(X) for m in models
    )
    np.testing.assert_array_equal(labels, [model.fit_predict(X) for model in models])


def test_an_analysis_is_silent_and_changes_no_global_state(tmp_path):
    result = run(f"""
        import logging, random, warnings
        import matplotlib, pandas as pd, pyarrow as pa
        def state():
            return list(map(repr, (
                random.getstate(), np.random.get_state()[1:], np.geterr(), warnings.filters, dict(os.environ),
                dict.copy(matplotlib.rcParams), logging.root.handlers, pa.cpu_count(), signal.getsignal(signal.SIGINT),
            )))
        am.analyze
        before = state()
        path = am.datasets.make_town(30, 60).write({str(tmp_path / "town.csv")!r})
        am.analyze(am.read_meters(path)).write(path.parent)
        assert state() == before, [(a, b) for a, b in zip(before, state()) if a != b]
    """)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_python_runs_during_a_call():
    miner, X = CCC(20, 7, max_errors=1, n_jobs=1), workloads.resort(2000, 365)
    with ThreadPoolExecutor(1) as pool:
        call, turns = pool.submit(miner.fit, X), 0
        while not call.done():
            turns += 1
            time.sleep(0.001)
    assert turns > 20


def test_ctrl_c_while_a_side_task_starts_leaves_nothing_running(monkeypatch):
    start = threading.Thread.start
    threads, done = [], []

    def interrupted_start(thread):
        start(thread)
        threads.append(thread)
        raise KeyboardInterrupt

    monkeypatch.setattr(threading.Thread, "start", interrupted_start)
    with pytest.raises(KeyboardInterrupt), meanwhile(lambda: done.append(True), n_jobs=2):
        pass
    threads[0].join(10)
    assert not threads[0].is_alive()
    assert not done
