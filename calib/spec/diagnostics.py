"""Collects a run's errors and warnings, and words them."""

from bisect import bisect_left
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from calib.core.errors import BadInput
from calib.core.names import did_you_mean, either
from calib.core.position import Position
from calib.spec import limits
from calib.spec.source import CONTROL_CHARACTER, Source

_WIDEST_EXCERPT = 120
_LONGEST_MESSAGE = 400
_MOST_CANDIDATES = 400
_MOST_CHOICES_LISTED = 8


@dataclass(frozen=True)
class Diagnostic:
    position: Position
    message: str
    line: str

    def render(self) -> str:
        start = max(0, min(self.position.column - _WIDEST_EXCERPT // 2, len(self.line) - _WIDEST_EXCERPT))
        excerpt = CONTROL_CHARACTER.sub("?", self.line[start : start + _WIDEST_EXCERPT]).rstrip()
        caret = " " * (self.position.column - 1 - start) + "^"
        return f"{self.position}: error: {self.message}\n    {excerpt}\n    {caret}"


class SpecErrors(BadInput):
    """Everything that is wrong with a spec, in the order of its text."""

    def __init__(self, errors: tuple[Diagnostic, ...]) -> None:
        super().__init__(f"{errors[0].position}: {errors[0].message}")
        self.errors = errors

    def render(self) -> str:
        stopped = [f"stopped after {limits.MESSAGES} errors"] if len(self.errors) >= limits.MESSAGES else []
        return "\n".join([error.render() for error in self.errors] + stopped)


class Diagnostics:
    """Keeps one message for each position, however many loop passes and targets come by it."""

    def __init__(self) -> None:
        self._sources: dict[str, Source] = {}
        self._errors: dict[Position, str] = {}
        self._warnings: dict[Position, str] = {}
        self._doubtful_names: set[str] = set()
        self.incomplete = False

    def add_source(self, source: Source) -> None:
        self._sources[source.name] = source

    def error(self, at: Position, message: str, name: str = "", among: Iterable[str] = ()) -> None:
        """With a `name`, the message goes on to offer the nearest one `among` the real ones."""
        if at not in self._errors:
            self._errors[at] = _worded(message, name, among)
            if len(self._errors) >= limits.MESSAGES:
                raise self.failure()

    def wrong_word(self, at: Position, message: str, word: str, choices: Collection[str]) -> None:
        """The message goes on to offer the nearest choice, or else all of them if they are few."""
        if at not in self._errors:
            listed = f"use {either(choices)}" if 0 < len(choices) <= _MOST_CHOICES_LISTED else ""
            self.error(at, "; ".join(filter(None, (message, suggestion(word, choices) or listed))))

    def warn(self, at: Position, message: str, name: str = "", among: Iterable[str] = ()) -> None:
        if at not in self._warnings and len(self._warnings) < limits.MESSAGES:
            self._warnings[at] = _worded(message, name, among)

    def doubt(self, names: Iterable[str]) -> None:
        """Note names that a faulty line may have defined. Set `incomplete` when it could be any name."""
        self._doubtful_names.update(names)

    def missing(self, at: Position, message: str, name: str, among: Iterable[str] = ()) -> None:
        """Report that `name` is not defined, unless an earlier error may be the reason."""
        if not self.incomplete and name not in self._doubtful_names:
            self.error(at, message, name, among)

    @property
    def failed(self) -> bool:
        return bool(self._errors)

    def failure(self) -> SpecErrors:
        return SpecErrors(
            tuple(
                Diagnostic(at, self._errors[at], self._sources[at.file].line(at.line))
                for at in self._in_order(self._errors)
            )
        )

    def warnings(self, public: bool = False) -> tuple[str, ...]:
        return tuple(
            f"{at.without_folder() if public else at}: warning: {self._warnings[at]}"
            for at in self._in_order(self._warnings)
        )

    def _in_order(self, positions: Iterable[Position]) -> list[Position]:
        files = list(self._sources)
        return sorted(positions, key=lambda at: (files.index(at.file), at.line, at.column))


def suggestion(name: str, among: Iterable[str]) -> str:
    name = name[: limits.NAME_BYTES]
    candidates = sorted(set(among) - {name})
    for candidate in candidates:
        if candidate.casefold() == name.casefold():
            return f"did you mean '{candidate}'?"
    # Each comparison is slow, so in a huge spec only the alphabetical neighbours are tried.
    last_start = len(candidates) - _MOST_CANDIDATES
    start = max(0, min(bisect_left(candidates, name) - _MOST_CANDIDATES // 2, last_start))
    return did_you_mean(name, candidates[start : start + _MOST_CANDIDATES])


def _worded(message: str, name: str, among: Iterable[str]) -> str:
    if len(message) > _LONGEST_MESSAGE:
        message = f"{message[: _LONGEST_MESSAGE // 2]} ... {message[-_LONGEST_MESSAGE // 2 :]}"
    hint = suggestion(name, among) if name else ""
    return f"{message}; {hint}" if hint else message
