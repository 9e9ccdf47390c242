"""How the remote targets stand: a table on a terminal, and a line for each change elsewhere."""

import sys
import time
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from calib.core.progress import Row
from calib.report.terminal import visible

if TYPE_CHECKING:
    from rich.live import Live
    from rich.table import Table

AT_REST = ("waiting", "done")
STYLES = {
    "done": "green",
    "failed": "red",
    "timed out": "red",
    "pre-empted": "yellow",
    "reconnecting": "yellow",
}


class LiveTable:
    def __init__(self) -> None:
        self._live: Live | None = None
        self._since: dict[str, tuple[Row, float]] = {}

    def show(self, rows: Sequence[Row]) -> None:
        changed = [row for row in rows if row.target not in self._since or self._since[row.target][0] != row]
        self._since |= {row.target: (row, time.monotonic()) for row in changed}
        if sys.stderr.isatty():
            self._live = self._live or _started()
            self._live.update(self._table(rows, self._live.console.height - 4), refresh=True)
            return
        for row in (each for each in changed if each.state != "waiting"):
            detail = f" ({row.detail})" if row.detail else ""
            print(visible(f"{row.target} on {row.place}: {row.state}{detail}"), file=sys.stderr)

    def clear(self) -> None:
        if self._live:
            self._live.stop()
        self._live = None

    def _table(self, rows: Sequence[Row], height: int) -> "Table":
        """Those at work come first where not all fit."""
        from rich.table import Table
        from rich.text import Text

        counts = ", ".join(f"{count} {state}" for state, count in Counter(row.state for row in rows).items())
        table = Table("target", "place", "state", "for", "", box=None, caption=counts, caption_justify="left")
        shown = rows if len(rows) <= height else sorted(rows, key=lambda row: row.state in AT_REST)[:height]
        for row in shown:
            minutes, seconds = divmod(int(time.monotonic() - self._since[row.target][1]), 60)
            lasted = "" if row.state in ("done", "failed", "timed out") else f"{minutes}:{seconds:02}"
            cells = [
                Text(visible(cell), no_wrap=True)
                for cell in (row.target, row.place, row.state, lasted, row.detail[:60])
            ]
            cells[2].stylize(STYLES.get(row.state, ""))
            table.add_row(*cells)
        return table


def _started() -> "Live":
    from rich.console import Console
    from rich.live import Live

    live = Live(console=Console(stderr=True), auto_refresh=False, transient=True)
    live.start()
    return live
