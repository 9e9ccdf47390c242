"""Writes comparison.html: one page that needs no other file and no network."""

from calib.fleet.exports import shown
from calib.fleet.overlays import colour, overlays
from calib.fleet.table import Table
from calib.report.page import environment


def as_page(table: Table) -> str:
    template = environment().get_template("comparison.html.j2")
    columns = [*table.leading, *(each for each in table.columns if each not in set(table.leading))]
    return template.render(
        table=table, columns=columns, charts=overlays(table.machines), colour=colour, shown=shown
    )
