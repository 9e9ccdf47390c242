"""From the text of an answer to holes that fit their schema."""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any

from calib.agent.question import Question
from calib.backends.cpu.assembler import VECTOR_BANKS
from calib.core.errors import CalibError
from calib.core.fill import Holes
from calib.core.resources import read_yaml
from calib.isas.tables import architecture

LONGEST_ANSWER = 200_000
MOST_BRACES_TRIED = 200
# Servers differ in which further keywords they take, and calib checks those itself.
UNDERSTOOD_BY_SERVERS = ("type", "enum", "description")


class Refused(CalibError):
    """A fill breaks a rule, and is not run."""


def hole_schemas(question: Question) -> dict[str, dict[str, Any]]:
    holes = {**_table()[question.template]}
    if "bank" in holes:
        banks = architecture(question.machine.arch).banks
        choices = [bank for bank in banks if question.template != "cpu_stream" or bank in VECTOR_BANKS]
        holes["bank"] = {**holes["bank"], "enum": choices}
    return holes


def schema_for_server(question: Question) -> dict[str, Any]:
    """Strict structured output wants every property to be required."""

    def plain(schema: dict[str, Any]) -> dict[str, Any]:
        items = {"items": plain(schema["items"])} if "items" in schema else {}
        return {key: schema[key] for key in UNDERSTOOD_BY_SERVERS if key in schema} | items

    return _object({name: plain(schema) for name, schema in hole_schemas(question).items()})


def json_object_in(text: str) -> dict[str, Any]:
    """The last one, since a model may think aloud first, or wrap its answer in a fence."""
    text, found, at = text.rpartition("</think>")[2][-LONGEST_ANSWER:], None, 0
    problem = "it holds no JSON object"
    for _ in range(MOST_BRACES_TRIED):
        start = re.compile(r'\{\s*"').search(text, at)
        if start is None:
            break
        try:
            found, at = json.JSONDecoder(strict=False).raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            at, problem = start.end(), f"its JSON is malformed: {error}"
    if not isinstance(found, dict):
        raise Refused(problem, "answer with one JSON object that has the holes as its keys")
    return found


def holes_of(answer: Holes, question: Question) -> dict[str, Any]:
    """With the defaults filled in. A number may stand for its text."""
    from jsonschema import Draft202012Validator

    schemas = hole_schemas(question)
    holes = {name: schema["default"] for name, schema in schemas.items() if "default" in schema} | {**answer}
    for name, held in holes.items():
        if type(held) in (int, float) and "pattern" in schemas.get(name, {}):
            holes[name] = hex(held) if type(held) is int else repr(held)
        elif isinstance(held, str):
            holes[name] = held.strip()
    faults = [
        f"{'.'.join(map(str, error.path)) or 'the answer'}: {error.message[:200]}"
        for error in Draft202012Validator(_object(schemas)).iter_errors(holes)
    ]
    if faults:
        raise Refused("; ".join(faults[:6]), f"give these holes and no others: {', '.join(schemas)}")
    return {name: holes[name] for name in schemas}


def _object(properties: dict[str, dict[str, Any]]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


@cache
def _table() -> dict[str, dict[str, dict[str, Any]]]:
    table: dict[str, dict[str, dict[str, Any]]] = read_yaml(Path(__file__).with_name("holes.yaml"))
    return table
