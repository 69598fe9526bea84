"""A unit is read whole, wherever it stands, or is asked about."""

import numpy as np
import pandas as pd
import pytest

import aquamotif as am
from naive.exports import water

US_GALLON = 3.785411784


@pytest.fixture
def litres_in_one(wide, read_table):
    """Return the litres that a value of 1 stands for in an hourly column under a header."""

    def litres(header, **options):
        found = read_table(wide[["when", "Inn"]].rename(columns={"Inn": header}), **options)
        return found.to_unit("L").volumes.sum(axis=None) / wide["Inn"].sum()

    return litres


@pytest.mark.parametrize(
    ("header", "litres"),
    [
        ("inflow_in_l_s", 3600),
        ("Flow in litres per second", 3600),
        ("debiet_m3_h", 1000),
        ("Q [m³/d]", 1000 / 24),
        ("usageLitres", 1),
        ("Usage in m3.", 1000),
        ("Volume (10^3 m3)", 1e6),
        ("Volume (m3) x10", 1e4),
        ("water usage dl", 0.1),
        ("Litres (000's)", 1000),
        ("Tüketim bin m3", 1e6),
        ("Use (100 cf)", 2831.6846592),
        ("Delivered (acre-feet)", 1_233_481.8375),
        ("Flow (CMD)", 1000 / 24),
        ("Demand (Ml/d)", 1e6 / 24),
        ("Use (cm (cubic metres))", 1000),
    ],
)
def test_a_unit_in_a_header(header, litres, litres_in_one):
    assert litres_in_one(header) == pytest.approx(litres)


@pytest.mark.parametrize(
    ("unit", "gallons"),
    [("kgal", 1e3), ("million gallons", 1e6), ("gph", 1), ("gpm", 60), ("MGD", 1e6 / 24)],
)
def test_gallons_in_a_header_and_as_an_option(unit, gallons, litres_in_one):
    assert litres_in_one("x", unit=unit) == pytest.approx(gallons * US_GALLON)
    assert litres_in_one(f"Use ({unit})", unit="US gal") == pytest.approx(gallons * US_GALLON)


@pytest.mark.parametrize(
    "header",
    [
        "Usage (MG)",
        "Usage (cm)",
        "Volume (m3 x 7)",
        "Flow (L/fortnight)",
        "Use (barrels)",
        "Gallons (K)",
        "Use (m3) (elfu)",
    ],
)
def test_what_is_not_understood_is_a_question(header, litres_in_one):
    with pytest.raises(am.InputError, match=r"is not understood as the unit of column 1.*unit="):
        litres_in_one(header)
    assert litres_in_one(header, unit="hL") == pytest.approx(100)


def test_a_unit_in_a_title(wide, totals, read):
    found = read("Meter report\nUnits:,thousand litres\n\n" + wide.to_csv(index=False))
    assert found.unit == "L"
    assert water(found) == {meter: 1000 * total for meter, total in totals.items()}


def test_a_factor_in_a_footer(wide, totals, read):
    text = wide[["when", "Inn"]].to_csv(index=False, header=["when", "use (L)"])
    text += "\nAll figures in thousands\n"
    with pytest.raises(am.InputError, match="'in thousands'"):
        read(text)
    assert water(read(text, unit="m3")) == {"use": totals["Inn"]}


def test_utf_8_that_looks_like_another_encoding(read):
    months = "".join(f"{month}/21;{10 + len(set(month))};9,5\n" for month in ("jan", "fev", "mar"))
    assert read("Mês;Consumo (m³);Valor (R$)\n" + months).unit == "m3"


def test_units_in_the_cells(stacked, totals, read_table):
    in_litres = stacked["kolik"].astype(str) + " L"
    in_hectolitres = (stacked["kolik"] / 100).astype(str) + " hl"
    stacked["kolik"] = in_litres.where(stacked["kde"] != "Inn", in_hectolitres)
    assert water(read_table(stacked)) == totals


def test_each_column_of_units_is_for_its_own_values(stacked, totals, read_table):
    table = stacked.rename(columns={"kolik": "usage"}).assign(
        temperature=np.linspace(3, 9, len(stacked)).round(2), temperature_unit="°C", usage_unit="m3"
    )
    found = read_table(table)
    assert (found.unit, water(found)) == ("m3", totals)


def test_a_row_in_two_units_counts_once(stacked, totals, read_table):
    energy = stacked.assign(kolik=11 * stacked["kolik"], eenheid="kWh", remark="calculated")
    found = read_table(pd.concat([energy, stacked.assign(eenheid="m3")]))
    assert (found.unit, water(found)) == ("m3", totals)
    assert "288 rows in a unit of something else" in " ".join(found.notes["note"])


def test_an_unknown_unit_is_not_added_to_a_known_one(wide, totals, tmp_path):
    for meter, header in ("Bakery", "use (m3)"), ("Inn", "use"):
        wide[["when", meter]].to_csv(
            tmp_path / f"{meter}.csv", index=False, header=["when", header]
        )
    with pytest.raises(am.InputError, match=r"'use' in .*Inn.csv names no unit.*unit="):
        am.read_meters(tmp_path)
    found = am.read_meters(tmp_path, unit="L")
    assert water(found) == {"Bakery": 1000 * totals["Bakery"], "Inn": totals["Inn"]}
