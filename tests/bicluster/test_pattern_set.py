import numpy as np
import pandas as pd
import pytest

from aquamotif import InputError
from aquamotif.bicluster import CCC, Lagged
from naive import patterns as naive
from naive import workloads


def dated(X, freq="D", start="2017-08-01"):
    ids = [f"m{row:03}" for row in range(len(X))]
    return pd.DataFrame(X, ids, pd.date_range(start, periods=np.shape(X)[1], freq=freq))


@pytest.fixture(scope="module")
def found():
    return CCC(4, 3).fit(dated(workloads.resort(60, 40))).patterns_


@pytest.mark.parametrize("measure", ["jaccard", "smaller"])
@pytest.mark.parametrize("threshold", [0, 0.25, 0.5, 0.7, 1])
def test_overlap_filter_equals_its_twin(measure, threshold):
    X = workloads.resort(30, 22, seed=2)
    exact, noisy, lagged = (
        m.fit(X).patterns_ for m in (CCC(3, 2), CCC(6, 4, max_errors=1), Lagged(5, 3, 4))
    )
    for patterns in exact, lagged, exact | noisy[::9] | lagged[::2]:
        ranked = patterns.sort()[: 1500 if threshold < 0.6 else 300]
        assert list(ranked.without_overlap(threshold, measure)) == naive.without_overlap(
            ranked, threshold, measure
        )


def test_overlap_filter_across_batches():
    ranked = CCC(3, 2).fit(workloads.resort(150, 110)).patterns_.sort("area")
    assert len(ranked) > 2048
    assert list(ranked.without_overlap(0.3)) == naive.without_overlap(ranked, 0.3, "jaccard")


@pytest.mark.parametrize("measure", ["jaccard", "smaller"])
@pytest.mark.parametrize("miner", [CCC(3, 3), Lagged(5, 4, 1)], ids=repr)
def test_overlap_filter_with_enough_kept_to_file_them(miner, measure):
    symbols = np.random.default_rng(0).choice(4, (200, 70), p=[0.02, 0.33, 0.33, 0.32]) - 1
    patterns = miner.fit(symbols).patterns_
    ranked = patterns.sort("area")[:2300]
    expected = naive.without_overlap(ranked, 0.45, measure)
    assert len(ranked) > 1024
    assert len(set(expected) & set(ranked[:1024])) > 512
    assert len(expected) < len(ranked)
    assert list(ranked.without_overlap(0.45, measure)) == expected


def test_overlap_between_periods_is_measured_in_time():
    days = dated(np.zeros((3, 14), int), start="2024-01-01")
    weeks = dated(np.zeros((4, 4), int), "7D", "2024-01-01").iloc[::-1]
    both = CCC().fit(days).patterns_ | CCC().fit(weeks).patterns_
    assert [len(both.without_overlap(limit)) for limit in (0.37, 0.38)] == [1, 2]
    assert both.coverage().to_dict() == {"m000": 2, "m001": 2, "m002": 2, "m003": 1}


def test_indexing_sorting_and_filtering(found):
    frame = found.to_frame()
    assert found[-1] == list(found)[-1]
    assert (
        list(found[frame["flat"]])
        == [p for p in found if len(set(p.symbols)) == 1]
        == list(found.filter(flat=True))
    )
    assert found.sort("area").figure("area").tolist() == sorted(frame["area"], reverse=True)
    assert list(found.filter(min_rows=6, max_columns=4)) == [
        p for p in found if p.n_rows >= 6 and p.n_columns <= 4
    ]
    assert list(found.filter(meter="m007")) == [p for p in found if "m007" in p.meters] != []
    assert (
        list(found.filter(at="2017-08-09 12:00"))
        == [p for p in found if "2017-08-09" in p.dates]
        != []
    )
    assert (
        len(found[[]]) == len(found[:0].significant().without_overlap().to_frame(details=True)) == 0
    )
    with pytest.raises(InputError, match="no meter"):
        found.filter(meter="nobody")


def test_ids_and_dates_carry_through(found):
    frame = found.to_frame(details=True)
    pattern, row = found[5], frame.loc[5]
    assert row["members"] == [f"m{at:03}" for at in pattern.rows] == list(pattern.meters)
    assert (row["first"], row["last"]) == (pattern.dates[0], pattern.dates[-1])
    assert row["first"] == pd.Timestamp("2017-08-01") + pd.Timedelta(days=pattern.start)


def test_a_union_holds_each_pattern_once(found):
    again = CCC(4, 3).fit(dated(workloads.resort(60, 40))).patterns_
    assert list(found[:30] | again[20:50]) == list(found[:50])


def test_coverage_and_summary(found):
    counts = np.bincount(np.concatenate([p.rows for p in found]), minlength=60)
    assert found.coverage().tolist() == counts.tolist()
    summary = found.summary().iloc[0]
    kept = naive.without_overlap(found.sort("log10_p_markov"), 0.7, "jaccard")
    assert summary["n_patterns"] == len(found)
    assert summary["mean_rows"] == pytest.approx(np.mean([p.n_rows for p in found]))
    assert summary["n_after_overlap"] == len(kept)
    assert summary["p_below_0.01"] == sum(p.log10_p_markov < -2 for p in kept)
    cells = {(row, column) for p in kept for row in p.rows for column in range(p.start, p.stop)}
    assert summary["cells_covered"] == pytest.approx(len(cells) / 2400)


@pytest.mark.parametrize(
    ("rows", "sentence"),
    [
        (
            [[3, 4] + [0] * 9 + [1], [2, 3] + [0] * 9 + [2]],
            "2 meters dropped to none, 3 to 11 August 2017",
        ),
        ([[0] * 5] * 2, "2 meters stayed at their lowest, 1 to 5 August 2017"),
        ([[1, 1, 3, 3, 1]] * 3, "3 meters rose from low to high and back, 3 to 4 August 2017"),
        (
            [[3, 3, 3, 3, 3, 0, 0] * 5] * 2,
            "2 meters kept one weekly cycle between none and high, 1 August to 4 September 2017",
        ),
    ],
)
def test_sentences(rows, sentence):
    assert CCC(2, 3).fit(dated(rows)).patterns_[0].describe() == sentence
