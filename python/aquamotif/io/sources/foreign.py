"""Formats that are no table of readings, so that they can be refused by name."""

import re
from pathlib import Path

from aquamotif._base.errors import InputError

_TO_TABLE = "export its readings as CSV, Excel or Parquet"
_BY_FRAME = "load it with its own library, and pass the data frame"
_FILES = {
    rb"SQLite format 3": (
        "a SQLite database",
        "pass pandas.read_sql(query, connection, chunksize=100_000)",
    ),
    rb".{8}DUCK": ("a DuckDB database", "pass the result of a query"),
    rb"%PDF": ("a PDF document", _TO_TABLE),
    rb"ARROW1|FEA1": ("an Arrow or Feather file", _BY_FRAME),
    rb"Obj\x01": ("an Avro file", _BY_FRAME),
    rb"\x89HDF|CDF[\x01\x02]": ("an HDF5 or NetCDF file", _BY_FRAME),
    rb"7z\xbc\xaf|Rar!": ("a 7z or RAR archive", "unpack it first"),
}
_TEXTS = {
    r"(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|body|table|meta|div)\b": (
        "an HTML page",
        "download the export again, or open it in a spreadsheet and save it as CSV",
    ),
    r"<(?:\?xml|!--|[\w:]+(?:\s+[\w:]+=|>\s*<))": ("XML", _TO_TABLE),
    r'\{\s*"|\[\s*[\[{]': ("JSON", _BY_FRAME),
    r'"?100"?,"?NEM12|"?200"?,.*\n"?300"?,\d{8},': ("a NEM12 file", _TO_TABLE),
    r'"?100"?,"?NEM13': ("a NEM13 file", _TO_TABLE),
    r"UNA:\+|UNB\+UNO": ("an EDIFACT message", _TO_TABLE),
}
_FOLDERS = {
    "_delta_log": "a Delta table",
    ".hoodie": "a Hudi table",
    "metadata/*.metadata.json": "an Iceberg table",
}
"""Their files include rows that were since deleted or replaced, which only their logs can tell."""


def refuse_foreign_bytes(name: str, start: bytes) -> None:
    for signature, (what, advice) in _FILES.items():
        if re.match(signature, start, re.DOTALL):
            raise InputError(f"{name} is {what}, which is not read; {advice}")


def refuse_foreign_text(name: str, start: str) -> None:
    for signature, (what, advice) in _TEXTS.items():
        if re.match(signature, start.lstrip("\ufeff \t\r\n"), re.IGNORECASE):
            raise InputError(f"{name} is {what}, which is not read; {advice}")


def refuse_foreign_folder(folder: Path) -> None:
    for sign, what in _FOLDERS.items():
        if any(folder.glob(sign)):
            raise InputError(f"{folder} is {what}, whose files may hold deleted rows; {_BY_FRAME}")
