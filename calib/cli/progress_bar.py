"""A build's progress on standard error: a bar on a terminal, and a line for each step elsewhere."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from calib.cli.live_table import LiveTable
from calib.core.progress import Progress, Row

if TYPE_CHECKING:
    import rich.progress

REDRAW_S = 0.25
TRUST_S = 3  # the estimates count as this much evidence of the machine's pace


class ProgressBar(Progress):
    """It redraws only between benchmarks; a thread of its own would run beside them."""

    def __init__(self) -> None:
        self._bar: rich.progress.Progress | None = None
        self._done = self._total = self._drawn = self._started = 0.0
        self._table = LiveTable()

    def show(self, rows: Sequence[Row]) -> None:
        self._table.show(rows)

    def announce(self, text: str) -> None:
        self.clear()
        click.echo(text, err=True)

    def confirm(self, question: str) -> bool:
        self.clear()
        return sys.stdin.isatty() and sys.stderr.isatty() and click.confirm(question, err=True)

    def say(self, text: str) -> None:
        self._table.clear()
        if not sys.stderr.isatty():
            left = f" (about {self._seconds_left():.0f} s left)" if self._total > self._done else ""
            print(text + left, file=sys.stderr)
            return
        self._bar = self._bar or _started_bar()
        self._bar.update(self._bar.task_ids[0], description=text)
        self._draw()

    def expect(self, seconds_left: float) -> None:
        self._started = self._started or time.monotonic()
        self._total = self._done + seconds_left

    def advance(self, seconds: float) -> None:
        self._done += seconds
        if time.monotonic() - self._drawn > REDRAW_S:
            self._draw()

    def clear(self) -> None:
        self._table.clear()
        if self._bar:
            self._bar.stop()
        self._bar, self._done, self._total, self._started = None, 0, 0, 0

    def _seconds_left(self) -> float:
        pace = (time.monotonic() - self._started + TRUST_S) / (self._done + TRUST_S)
        return max(1, (self._total - self._done) * pace)

    def _draw(self) -> None:
        self._drawn = time.monotonic()
        if self._bar:
            left = f"about {self._seconds_left():.0f} s left" if self._total else ""
            total = max(self._total, 1.01 * self._done, 0.01)
            self._bar.update(
                self._bar.task_ids[0], completed=self._done, total=total, left=left, refresh=True
            )


@contextmanager
def progress_on_terminal() -> Iterator[ProgressBar]:
    bar = ProgressBar()
    try:
        yield bar
    finally:
        bar.clear()


def _started_bar() -> "rich.progress.Progress":
    from rich.console import Console
    from rich.progress import BarColumn, TextColumn
    from rich.progress import Progress as Bar

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TextColumn("{task.fields[left]}"))
    bar = Bar(*columns, console=Console(stderr=True), auto_refresh=False, transient=True)
    bar.add_task("", left="")
    bar.start()
    return bar
