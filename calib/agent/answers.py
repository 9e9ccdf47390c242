"""From the text of an answer to holes that are fit to go into a template."""

import json
import re
from functools import cache
from typing import Any

from calib.core.errors import CalibError
from calib.core.fill import Holes
from calib.core.protocols.fills import Question, templates_of
from calib.core.resources import read_yaml

LONGEST_ANSWER = 200_000
MOST_BRACES_TRIED = 200
# Servers differ in which further keywords they take, and calib checks those itself.
UNDERSTOOD_BY_SERVERS = ("type", "enum", "description")

_read_once = cache(read_yaml)


class Refused(CalibError):
    """A fill breaks a rule, and is not run."""


def hole_schemas(question: Question) -> dict[str, dict[str, Any]]:
    templates = templates_of(question.kind)
    schemas, choices = _read_once(templates.FOLDER / "holes.yaml"), templates.choices(question)
    return {
        name: {**schema, "enum": choices[name]} if name in choices else schema
        for name, schema in schemas[question.template].items()
    }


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


def vetted(answer: Holes, question: Question) -> Holes:
    """The holes, with their defaults filled in. A number may stand for its text. Raises Refused."""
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
    holes = {name: holes[name] for name in schemas}
    question.vetting.vet(holes, question)
    return holes


def _object(properties: dict[str, dict[str, Any]]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }
