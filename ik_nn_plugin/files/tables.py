"""Reading tables of numbers as spreadsheets save them, by column name."""

import csv
import io
import math
import re
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import Error
from ..inputs import Array, read_bytes

MAX_MEGABYTES = 200
MAX_TITLE_ROWS = 100

Units = Mapping[str, float]
LENGTH = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}
ANGLE = {"rad": 1.0, "deg": math.pi / 180, "°": math.pi / 180}
PLAIN = {"-": 1.0}
_SPELLINGS = {"radians": "rad", "degrees": "deg", "metres": "m", "meters": "m"}
_NUMBER = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")
_GROUPED = re.compile(r"[-+]?\d{1,3}(?P<mark>[,.'\s])\d{3}(?!(?P=mark))[.,]\d+")
_SUMMARIES = {"total", "totals", "grand total", "sum", "average", "mean"}
_HEADING = re.compile(r"(.*?)(?:[\[(](.*)[\])])?", re.DOTALL)


class Table(NamedTuple):
    values: Array  # in SI units; NaN where an optional column has no value
    words: list[str]  # of the text column, in lower case
    lines: list[int]  # that each row came from


def read_table(
    path: Path,
    columns: Mapping[str, Units],
    optional: Mapping[str, Units] | None = None,
    text_column: str = "",
) -> Table:
    """The named columns, then the optional ones.

    The header is the first row that has every name, in any order and letter case; a name may
    be followed by its unit in brackets. Other columns are ignored, and so are empty rows and
    comments: rows that start with # and hold no numbers.
    """
    text = read_bytes(path, MAX_MEGABYTES).decode("utf-8-sig", "replace")
    wanted, rows, words, lines = {**columns, **(optional or {})}, [], [], []
    try:
        separator, header_line, headings = _find_header(text, list(columns), path)
        places, factors = zip(
            *(_column(headings, name, units, path) for name, units in wanted.items())
        )
        word_place = _column(headings, text_column, {}, path)[0] if text_column else None
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator)
        for row in reader:
            where = f"{path}, line {reader.line_num}"
            if reader.line_num > header_line and _holds_data(row, where):
                if "".join(row[len(headings) :]).strip():
                    raise Error(f"{where} has more values than the header has names.")
                cells = zip(wanted, (_cell(row, place) for place in places))
                rows.append(
                    [_value(c, n, where) if c or n in columns else math.nan for n, c in cells]
                )
                words.append(_cell(row, word_place).lower())
                lines.append(reader.line_num)
    except csv.Error as error:
        raise Error(f"{path} is not a CSV table: {error}.") from None
    if not rows:
        raise Error(f"{path} has no rows below its header.")
    return Table(np.array(rows) * factors, words, lines)


def _split(heading: str) -> tuple[str, str]:
    """A heading's name, without case, spaces or underscores, and its unit."""
    match = _HEADING.fullmatch(heading.strip(' \t"#').lower())
    name, unit = match.groups("") if match else ("", "")
    return re.sub(r"[\s_]", "", name), _SPELLINGS.get(unit.strip(), unit.strip())


def _find_header(text: str, names: Sequence[str], path: Path) -> tuple[str, int, list[str]]:
    missing = list(names)
    for number, line in enumerate(islice(io.StringIO(text, newline=None), MAX_TITLE_ROWS), 1):
        for separator in ",;\t|":
            headings = next(csv.reader([line[:100_000]], delimiter=separator), [])
            found = {_split(heading)[0] for heading in headings}
            missing = min(missing, [n for n in names if _split(n)[0] not in found], key=len)
            if not missing:
                return separator, number, headings
    raise Error(
        f"{path} has no column named {', '.join(missing)}. It must be CSV in UTF-8, with a header "
        f"row that names {', '.join(names)}."
    )


def _column(
    headings: Sequence[str], name: str, units: Units, path: Path
) -> tuple[int | None, float]:
    places = [k for k, heading in enumerate(headings) if _split(heading)[0] == _split(name)[0]]
    if not places:
        return None, 1.0
    if len(places) > 1:
        raise Error(f"{path} has two columns named {name}.")
    unit = _split(headings[places[0]])[1]
    if unit and unit not in units:
        raise Error(f"{path}: column {name} is in '{unit}'. Use one of: {', '.join(units)}.")
    return places[0], units.get(unit, 1.0)


def _holds_data(row: Sequence[str], where: str) -> bool:
    """A # before numbers may be a comment, a name or #DIV/0!, and either guess moves an arm."""
    start = "".join(row).strip()[:1]
    if start == "#" and any(_NUMBER.fullmatch(cell.strip()) for cell in row):
        raise Error(
            f"{where} has numbers, but starts with '{row[0]:.40}'. Correct it or delete it."
        )
    if _SUMMARIES & {cell.strip(" :").lower() for cell in row} and start != "#":
        raise Error(f"{where} looks like a total or an average, not a row of data. Delete it.")
    return start not in ("", "#")


def _cell(row: Sequence[str], place: int | None) -> str:
    return row[place].strip() if place is not None and place < len(row) else ""


def _value(cell: str, name: str, where: str) -> float:
    """A lone comma is a decimal comma. Thousands count as grouped only before decimals."""
    text = cell.replace("\N{MINUS SIGN}", "-")
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped["mark"], "")
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise Error(f"{where}: {name} must be a finite number, but is '{cell:.40}'.")
    return value
