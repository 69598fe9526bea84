"""Writing known volumes in the many ways that meter systems and spreadsheets do."""

import csv
import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd

DATES = [
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M",
    "%d/%m/%Y %H:%M",
    "%m/%d/%Y %I:%M %p",
    "%d.%m.%y %H:%M",
    "%d-%b-%Y %H:%M",
    "%B %d, %Y %H:%M",
    "%a, %d %b %Y %H:%M:%S",
    "%Y%m%d%H%M",
    "%Y-%m-%dT%H:%M:%S%z",
    "epoch",
]
NAMES = [
    ("meter_id", "timestamp", {"volume": "volume", "register": "reading", "flow": "flow"}),
    (
        "Zählernummer",
        "Datum",
        {"volume": "Verbrauch", "register": "Zählerstand", "flow": "Durchfluss"},
    ),
    ("COMPTEUR", "DATE", {"volume": "CONSOMMATION", "register": "INDEX", "flow": "DÉBIT"}),
    ("mittari", "time", dict.fromkeys(["volume", "register", "flow"], "arvo")),
]


def write(volumes, folder, rng):
    """Write a meters-by-hours frame of litres in a random form. Return its path and a description."""

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    layout = pick(
        "long", "long", "wide", "across", "files", "days" if volumes.shape[1] % 24 == 0 else "wide"
    )
    kind = "volume" if layout == "days" else pick("volume", "register", "flow")
    container = "csv" if layout == "files" else pick("csv", "csv", "csv", "gz", "zip", "xlsx")
    separator, decimal = pick(
        (",", "."), (";", ","), (";", ","), ("\t", "."), ("|", "."), (",", ",")
    )
    form = pick(*DATES[: 8 if layout in ("across", "days") else None])
    (meter, time, value), thousands = pick(*NAMES), pick("", "", "'", ".,".replace(decimal, ""))
    unit = {"flow": "L/min"}.get(kind, "L")

    table = volumes / (60 if kind == "flow" else 1)
    if kind == "register":
        table = pd.DataFrame(
            np.cumsum(np.column_stack([rng.integers(1e3, 1e6, len(table)) + 0.5, table]), axis=1),
            table.index,
        )
        table.columns = volumes.columns.append(volumes.columns[-1:] + pd.Timedelta("1h"))
    stamps = [
        str(int(t.timestamp())) if form == "epoch" else t.strftime(form) for t in table.columns
    ]
    blank = pick("", "", "NA", "-")

    def cell(number):
        if np.isnan(number) or container == "xlsx":
            return blank if np.isnan(number) else float(number)
        return (
            f"{number:,.10f}".rstrip("0")
            .rstrip(".")
            .translate({ord(","): thousands, ord("."): decimal})
        )

    cells = {name: [cell(number) for number in row] for name, row in table.iterrows()}
    heading = f"{value[kind]} ({unit})"
    if layout == "long":
        rows = [[name, *row] for name in cells for row in zip(stamps, cells[name], strict=True)]
        order = pick("meter", "time", "reversed")
        rows = rows[::-1] if order == "reversed" else rows
        rows = (
            [rows[m * len(stamps) + t] for t in range(len(stamps)) for m in range(len(cells))]
            if order == "time"
            else rows
        )
        files = {"export": [[meter, time, heading], *rows]}
    elif layout == "wide":
        files = {
            "export": [
                [time, *(f"{name} ({unit})" for name in cells)],
                *zip(stamps, *cells.values(), strict=True),
            ]
        }
    elif layout == "across":
        files = {"export": [[meter, *stamps], *([name, *row] for name, row in cells.items())]}
    elif layout == "days":
        dates = table.columns[::24].strftime(form.split("%H")[0].split("%I")[0].strip("T "))
        rows = [
            [name, date, *row[24 * n :][:24]]
            for name, row in cells.items()
            for n, date in enumerate(dates)
        ]
        hours = pick(
            [f"{h:02}:00" for h in range(24)],
            [f"{h:02}:00" for h in range(1, 25)],
            [f"H{h}" for h in range(1, 25)],
        )
        files = {"export": [[meter, time, *hours], *rows]}
    else:
        files = {
            name: [[time, heading], *zip(stamps, row, strict=True)] for name, row in cells.items()
        }

    dressed, encoding, line_end = (
        rng.random() < 0.5,
        pick("utf-8", "utf-8-sig", "cp1252", "utf-16"),
        pick("\n", "\r\n"),
    )
    for name, rows in files.items():
        if dressed:
            rows = [
                ["Consumption report"],
                ["Exported", "02/05/2024"],
                [],
                *rows[:5],
                [],
                *rows[5:],
                [],
                ["End of the report"],
            ]
        path = _save(rows, folder / name, container, separator, encoding, line_end)
    options = {"unit": unit} if layout == "across" and kind == "flow" else {}
    description = (
        layout,
        kind,
        container,
        separator,
        decimal,
        thousands,
        form,
        meter,
        dressed,
        encoding,
    )
    return folder if layout == "files" else path, options, description


def _save(rows, stem, container, separator, encoding, line_end):
    path = stem.with_name(stem.name + {"gz": ".csv.gz"}.get(container, f".{container}"))
    if container == "xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(list(row))
        book.save(path)
        return path
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=line_end).writerows(rows)
    content = text.getvalue().encode(encoding)
    if container == "zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("data/export.csv", content)
    else:
        path.write_bytes(gzip.compress(content) if container == "gz" else content)
    return path


def water(readings):
    """Return each meter's total."""
    return readings.volumes.sum(axis=1).round(6).to_dict()
