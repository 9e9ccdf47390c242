"""The fills that lie beside a spec: SPEC.fills/NAME.ARCH.json."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from calib.agent.answers import Refused, json_object_in
from calib.core.errors import BadInput
from calib.core.files import decode_text, write_atomically
from calib.core.fill import Passage, Spent
from calib.core.keeping import keep_file
from calib.core.protocols.fills import Question
from calib.core.records import to_json
from calib.core.stored import stored_record

FORMAT = 1
UNNAMED = "an unnamed person or coding agent"
EDITED = ", and then edited"


@dataclass(frozen=True)
class Fill:
    """It has `passed` the code stage or all five. A bare answer has no `template`, and has passed none."""

    author: str
    holes: Mapping[str, Any]
    template: str = ""
    describe: str = ""
    passed: Literal["", "code", "all"] = ""
    date: str = ""
    passages: tuple[Passage, ...] = ()
    spent: Spent | None = None

    def answers(self, question: Question) -> bool:
        is_same = self.template == question.template and self.describe == question.description
        return is_same or not self.template


class Store:
    def __init__(self, spec: Path) -> None:
        self.folder = spec.with_name(f"{spec.stem}.fills")

    def path(self, question: Question) -> Path:
        return self.folder / f"{question.name}.{question.machine.arch}.json"

    def read(self, question: Question) -> Fill | None:
        """Raises Refused for an answer that is not JSON, and BadInput for a record that cannot be read."""
        path = self.path(question)
        return _read(path) if path.is_file() else None

    def others(self, question: Question) -> Iterator[tuple[str, Fill]]:
        """The accepted fills of the same template and architecture, by their measure's name."""
        for path in sorted(self.folder.glob(f"*.{question.machine.arch}.json")):
            with suppress(Refused, BadInput, OSError):
                fill = _read(path)
                if path != self.path(question) and fill.passed and fill.template == question.template:
                    yield path.name.partition(".")[0], fill

    def save(self, question: Question, fill: Fill, keep_earlier: bool) -> Path | None:
        """Returns where the earlier file is kept, if it is. One that holds notes always is."""
        path = self.path(question)
        document = {"format": FORMAT, **to_json(fill), "holes_digest": _digest(fill)}
        data = path.read_bytes() if path.is_file() else b""
        kept = (
            keep_file(path) if data and (keep_earlier or _has_notes(data, {*document, *fill.holes})) else None
        )
        write_atomically(path, json.dumps(document, indent=1, ensure_ascii=False) + "\n")
        return kept


def _digest(fill: Fill) -> str:
    return hashlib.sha256(json.dumps(fill.holes, sort_keys=True).encode()).hexdigest()[:16]


def _has_notes(data: bytes, carried: set[str]) -> bool:
    """Whether it holds more than the keys that are `carried` over."""
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        return True
    return not isinstance(document, dict) or not document.keys() <= carried


def _read(path: Path) -> Fill:
    document = json_object_in(decode_text(path.read_bytes()))
    if "format" in document:
        fill = stored_record(document, path, Fill, FORMAT)
        if document.get("holes_digest") == _digest(fill):
            return fill
        return replace(fill, passed="", author=fill.author.removesuffix(EDITED) + EDITED)
    author = document.pop("author", None)
    return Fill(author.strip()[:200] if isinstance(author, str) and author.strip() else UNNAMED, document)
