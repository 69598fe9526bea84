"""Which columns are the water: by their content, whatever their headers."""

import numpy as np
import pandas as pd
import pytest

import aquamotif as am
from aquamotif.cli import main
from naive.exports import water


def hours(table):
    return table["when"].dt.hour


def swing(table):
    return np.sin(hours(table) / 24 * 2 * np.pi)


DISTRACTIONS = {
    "row number": lambda table, use, rng: np.arange(len(table)) + rng.integers(0, 2),
    "key": lambda table, use, rng: 88_000 + np.arange(len(table)),
    "key with gaps": lambda table, use, rng: 5000 + rng.integers(1, 5, len(table)).cumsum(),
    "hour": lambda table, use, rng: hours(table),
    "weekday": lambda table, use, rng: table["when"].dt.day_of_week,
    "week": lambda table, use, rng: table["when"].dt.isocalendar().week,
    "year": lambda table, use, rng: table["when"].dt.year,
    "epoch": lambda table, use, rng: table["when"].astype("datetime64[s]").astype(int),
    "constant": lambda table, use, rng: 52.37,
    "flag": lambda table, use, rng: rng.integers(0, 2, len(table)),
    "temperature": lambda table, use, rng: (14 + 6 * swing(table)).round(1),
    "frost": lambda table, use, rng: (4 * swing(table)).round(1),
    "pressure": lambda table, use, rng: rng.normal(3.2, 0.05, len(table)).round(2),
    "signal": lambda table, use, rng: rng.integers(-110, -70, len(table)),
    "cost": lambda table, use, rng: (0.4 + 0.0231 * use).round(4),
    "forecast": lambda table, use, rng: (use * rng.normal(1, 0.04, len(table))).round(2),
    "text": lambda table, use, rng: rng.choice(["ok", "ok", "lo"], len(table)),
}


@pytest.mark.parametrize("seed", range(240))
def test_distracting_columns_give_the_same_water_or_a_question(seed, wide, stacked, read_table):
    rng = np.random.default_rng(seed)
    table, values = [
        (wide, ["Bakery", "School", "Inn"]),
        (stacked, ["kolik"]),
        (stacked.rename(columns={"kolik": "volume (L)"}), ["volume (L)"]),
        (wide[["when", "Inn"]].rename(columns={"Inn": "volume (L)"}), ["volume (L)"]),
    ][seed % 4]
    expected = water(read_table(table))
    assert sum(expected.values()) == table[values].sum(axis=None)
    added = rng.choice(list(DISTRACTIONS), rng.integers(1, 4), replace=False)
    for name in added:
        header = "".join(rng.choice(list("bcdfgjkqvxz"), 6))
        cells = DISTRACTIONS[name](table, table[values[0]], rng)
        table.insert(int(rng.integers(0, table.shape[1] + 1)), header, cells)
    try:
        found = read_table(table)
    except am.InputError:
        found = read_table(
            table, value=values, time="when", meter="kde" if "kde" in table else None
        )
    assert sorted(water(found).values()) == sorted(expected.values()), added


@pytest.mark.parametrize(
    "name", ["row number", "key", "hour", "weekday", "epoch", "constant", "flag", "frost"]
)
def test_what_is_plainly_no_meter_needs_no_question(name, stacked, totals, read_table):
    stacked.insert(0, "zzz", DISTRACTIONS[name](stacked, None, np.random.default_rng(0)))
    found = read_table(stacked)
    assert water(found) == totals
    assert "Not used: 'zzz'" in found.notes["note"][0]


def test_a_key_named_like_a_reading_is_no_register(stacked, totals, read_table):
    stacked.insert(0, "reading_id", 1000 + 3 * np.arange(len(stacked)))
    assert water(read_table(stacked)) == totals


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_the_index_that_pandas_stores_is_no_meter(suffix, wide, totals, tmp_path):
    path = tmp_path / f"export.{suffix}"
    getattr(wide.set_axis(np.arange(96) ** 2), f"to_{suffix}")(path)
    assert water(am.read_meters(path)) == totals


def test_a_register_may_count_by_one(wide, read_table):
    table = pd.DataFrame({"when": wide["when"], "register (m3)": 700 + np.arange(96)})
    assert water(read_table(table)) == {"register": 95}


@pytest.mark.parametrize(
    "names",
    [
        ["Main 01", "Main 02", "Main 03"],
        ["Junction 11", "Junction 12", "Junction 13"],
        ["Temple Road", "Old Mill", "Index House"],
        ["M2", "M3", "M3000"],
        ["100L", "101L", "102L"],
        ["2021", "2022", "17"],
        ["Gas Street", "Windsor", "Heathside"],
    ],
)
def test_a_name_is_only_a_name(names, wide, totals, read_table):
    found = read_table(wide.set_axis(["when", *names], axis=1))
    assert water(found) == dict(zip(names, totals.values(), strict=True))
    assert found.unit is None


def test_a_question_lists_each_candidate_and_its_advice_works(wide, totals, read_table):
    wide["buiten"] = (14 + 6 * swing(wide)).round(1)
    with pytest.raises(am.InputError) as asked:
        read_table(wide)
    assert "column 4 'buiten' (14.0; 15.6; 17.0)" in str(asked.value)
    assert f"column 1 'Bakery' ({wide['Bakery'][0]};" in str(asked.value)
    assert "ignore=['buiten']" in str(asked.value)
    assert water(read_table(wide, ignore=["buiten"])) == totals
    assert list(read_table(wide, ignore="").meters) == [*totals, "buiten"]


def test_a_total_and_a_forecast_are_not_added(wide, totals, read_table):
    wide["yhteensä"] = wide[list(totals)].sum(axis=1)
    wide["forecast"] = wide["yhteensä"].rolling(3, 1).mean().round(1)
    assert water(read_table(wide)) == totals


def test_one_series_in_two_forms_is_read_once(stacked, totals, read_table):
    table = stacked.rename(columns={"kolik": "use (L)"})
    table["use (m3)"] = table["use (L)"] / 1000
    assert water(read_table(table)) == totals
    table["stav (L)"] = 9000 + table.groupby("kde")["use (L)"].cumsum()
    after_the_first = stacked[stacked["when"] > stacked["when"][0]].groupby("kde")["kolik"].sum()
    assert water(read_table(table)) == after_the_first.to_dict()


def test_the_use_beside_a_register_stays_in_its_month(read):
    found = read("""
        month;index (L);consumption (L)
        04/2022;10900;170
        05/2022;11110;210
        06/2022;11290;180
        07/2022;11520;230
        """)
    assert found.volumes.iloc[0].set_axis(found.times.month).to_dict() == {
        4: 170,
        5: 210,
        6: 180,
        7: 230,
    }


def test_a_previous_reading_is_taken_from_the_current_one(read):
    found = read("""
        meter,month,previous read,current read
        A,2024-01,100,112
        A,2024-02,112,130
        A,2024-03,130,146
        A,2024-04,146,161
        """)
    assert found.times[0] == pd.Timestamp("2024-01-01")
    assert found.volumes.loc["A"].tolist() == [12, 18, 16, 15]


def test_rows_that_add_up_the_others_are_no_meter(stacked, totals, read_table):
    sums = stacked.groupby("when", as_index=False)["kolik"].sum().assign(kde="Toplam")
    assert water(read_table(pd.concat([stacked, sums]))) == totals
    sums["kolik"] += 1
    assert "Toplam" in read_table(pd.concat([stacked, sums])).meters


@pytest.mark.parametrize(
    "others",
    [
        lambda use: {"tagihan": 500 + 40 * use + 25 * (use - 30).clip(0)},
        lambda use: {"nejnizsi": use - use % 4, "nejvyssi": use + use[::-1].to_numpy() % 4},
        lambda use: {"tlak": 4 - use / 500},
    ],
)
def test_what_follows_a_lone_series_is_a_question(others, wide, read_table):
    table = wide[["when"]].assign(natok=wide["Inn"] + 9)
    with pytest.raises(am.InputError, match=r"column 1 'natok'.*column 2.*value="):
        read_table(table.assign(**others(table["natok"])))


def test_ignoring_one_column_makes_no_other_a_meter(wide, totals, read_table):
    table = wide.assign(buiten=14 + 6 * swing(wide), Shed=wide["Inn"][::-1].to_numpy())
    with pytest.raises(am.InputError, match=r"ignore=\['Shed', 'buiten'\]"):
        read_table(table, ignore="Shed")
    assert water(read_table(table, ignore=["Shed", "buiten"])) == totals


@pytest.mark.parametrize("names", [("may", "june"), ("usage", "usage (1)"), ("2024-05", "2024-06")])
def test_one_series_in_several_files_is_one_meter(names, wide, totals, tmp_path):
    for name, later in zip(names, ("0D", "31D"), strict=True):
        table = pd.DataFrame({"when": wide["when"] + pd.Timedelta(later), "litres": wide["Inn"]})
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    assert list(water(am.read_meters(tmp_path)).values()) == [2 * totals["Inn"]]


def test_gas_is_not_added_to_water(wide, totals, read_table, tmp_path):
    table = wide.set_axis(["when", "Water (m3)", "Gas (m3)", "Elektriciteit"], axis=1)
    assert water(read_table(table)) == {"Water": totals["Bakery"]}
    with pd.ExcelWriter(path := tmp_path / "site.xlsx") as book:
        wide.to_excel(book, sheet_name="Water", index=False)
        wide.rename(columns={"Inn": "Mill"}).to_excel(book, sheet_name="Gas", index=False)
    assert water(am.read_meters(path)) == totals


def test_the_finest_id_is_the_meter(stacked, totals, read_table):
    stacked.insert(0, "property_id", np.where(stacked["kde"] == "Inn", 7, 8))
    assert water(read_table(stacked)) == totals


def test_rows_of_several_sorts_are_a_question(stacked, totals, read_table):
    table = pd.concat([stacked.assign(tipo="A"), stacked.assign(tipo="B", kolik=1)])
    with pytest.raises(am.InputError, match=r"column 3 'tipo' \(A; B\).*where=\{'tipo': 'A'\}"):
        read_table(table)
    assert water(read_table(table, where={"tipo": "A"})) == totals
    assert water(read_table(table, meter=["kde", "tipo"]))["Inn B"] == 96


def test_options_are_never_overruled(wide, read_table):
    wide["hour"] = hours(wide)
    wide["Total"] = wide["Bakery"] + wide["School"]
    chosen = ["hour", "Bakery", "School", "Total"]
    assert water(read_table(wide, value=chosen, kind="volume")) == wide[chosen].sum().to_dict()
    rising = wide[["when"]].assign(register=np.arange(96) ** 2)
    assert water(read_table(rising, kind="volume")) == {"register": rising["register"].sum()}


def test_inspect_shows_each_column_with_its_role(stacked, tmp_path, capsys):
    stacked.assign(uur=hours(stacked)).to_csv(path := tmp_path / "export.csv")
    assert not main(["inspect", str(path)])
    table = capsys.readouterr().out.partition("Columns\n")[2].partition("Quality")[0]
    assert [" ".join(line.split()) for line in table.splitlines()] == [
        "0 not used it numbers the rows",
        "1 when time",
        "2 kde meter",
        "3 kolik value",
        "4 uur not used it is a part of the date",
    ]
