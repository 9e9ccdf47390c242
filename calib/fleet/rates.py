"""What the user says that machines cost and draw."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from calib.core.errors import BadInput
from calib.core.files import decode_text
from calib.counters.number_styles import NumberStyle
from calib.counters.spreadsheet import read_sheet

FIGURES = ("price", "watts", "grid")
SPELLINGS = {
    "name": r"name|machine|target|instance( type)?",
    "region": r"(aws )?region( code)?",
    "price": r"price( per hour)?( (usd|\$))?",
    "watts": r"watts|power( w)?",
    "grid": r"grid( intensity)?( g kwh)?",
}
WANTED = "the column name, and any of price, watts and grid"


@dataclass(frozen=True)
class Rates:
    """Figures by name and region. Dollars an hour, watts, and grams of CO2 for each kilowatt-hour."""

    source: str = ""
    rows: Mapping[tuple[str, str], Mapping[str, float]] = field(default_factory=dict)


def read_rates(path: Path) -> Rates:
    def is_header(cells: Sequence[str]) -> bool:
        return "name" in (found := [*map(_meaning, cells)]) and any(each in found for each in FIGURES)

    sheet = read_sheet(decode_text(path.read_bytes()), str(path), is_header, WANTED)
    columns = [_meaning(cell) for cell in sheet.header]
    for title, column in zip(sheet.header, columns, strict=True):
        if column and columns.count(column) > 1:
            raise BadInput(f"{path} has two columns for the {column}")
        if not column and re.search(r"price|watt|power|grid|region|location", title, re.IGNORECASE):
            raise BadInput(
                f"{path}: the column {title!r} may be in another unit or form", f"it needs {WANTED}"
            )
    table = [(line, dict(zip(columns, cells, strict=True))) for line, cells in sheet.rows]
    try:
        style = NumberStyle.of(_bare(row[figure]) for _, row in table for figure in FIGURES if figure in row)
    except BadInput as error:
        raise BadInput(f"{path}: {error.cause}") from error
    # Where the numbers do not tell, a file that commas separate has decimal points.
    style = NumberStyle((".",)) if len(style.marks) > 1 and sheet.separator == "," else style
    rows: dict[tuple[str, str], dict[str, float]] = {}
    for line, row in table:
        key = (row["name"].casefold(), row.get("region", "").casefold())
        try:
            figures = {each: _number(row[each], style) for each in FIGURES if row.get(each)}
            if figures and rows.setdefault(key, figures) != figures:
                raise BadInput(f"'{row['name']}' has other figures further up")
            if not key[0] and figures.keys() - {"grid"}:
                raise BadInput("a row with no name can only give the grid")
        except BadInput as error:
            raise BadInput(f"{path}:{line}: {error.cause}") from error
    return Rates(path.name, rows)


def _number(cell: str, style: NumberStyle) -> float:
    value = style.read(_bare(cell))
    if value is None or not 0 <= value < 1e12:
        raise BadInput(f"{cell!r} is not a number of dollars, watts or grams")
    return float(value)


def _bare(cell: str) -> str:
    return cell.strip("$ ")


def _meaning(title: str) -> str:
    words = " ".join(re.findall(r"[^\s()\[\]/_,-]+", title.lower()))
    return next((name for name, pattern in SPELLINGS.items() if re.fullmatch(pattern, words)), "")
