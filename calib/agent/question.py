"""What a fill is asked for: one measure, on one architecture."""

from collections.abc import Mapping
from dataclasses import dataclass

from calib.core.checked_spec import Measure
from calib.core.errors import BadInput
from calib.core.fill import DESCRIBE, FILL
from calib.core.machine import Machine
from calib.isas.sass.ptx_forms import Form, form_of
from calib.isas.tables import Operation, operations

TEMPLATES = {
    "cpu": {
        **dict.fromkeys(("latency", "throughput"), "cpu_instruction"),
        "chase": "cpu_chase",
        "bandwidth": "cpu_stream",
    },
    "cuda": {
        **dict.fromkeys(("latency", "throughput"), "gpu_instruction"),
        **dict.fromkeys(("matrix_latency", "matrix_throughput"), "gpu_matrix"),
        "chase": "gpu_chase",
        "bandwidth": "gpu_stream",
    },
}


@dataclass(frozen=True)
class Question:
    """`expected` is the spec's `expect code`, and `words` are the method's other arguments that are words.

    A fill for one of the library's benchmarks `replaces` an entry of isa/, and is held to its instruction.
    """

    name: str
    machine: Machine
    template: str
    method: str
    description: str
    expected: str
    words: Mapping[str, str]
    replaces: Operation | Form | None = None

    @property
    def is_cpu(self) -> bool:
        return self.template.startswith("cpu")


def question_for(measure: Measure, kind: str, machine: Machine, table: str = "") -> Question | None:
    """None if the measure's template has no holes. `table` is the architecture whose forms a GPU takes."""
    words = {name: held for name, held in measure.arguments.items() if isinstance(held, str)}
    words.pop(FILL, None)
    template = TEMPLATES[kind].get(measure.method, "")
    if DESCRIBE in words:
        description = words.pop(DESCRIBE)
        if kind == "cuda" and words.get("level") == "constant":
            cause = "a chase in constant memory has no hole for another load"
            raise BadInput(f"{measure.position}: {cause}", "leave `describe` out")
        return Question(measure.name, machine, template, measure.method, description, measure.code, words)
    if not template or "op" not in words:
        return None
    entry = operations()[words["op"]] if kind == "cpu" else form_of(words["op"], table)
    if isinstance(entry, Form):
        expected = entry.ptx if entry.family == "scalar" else ""
    else:
        expected = entry.lowerings[machine.arch].opcode if machine.arch in entry.lowerings else ""
    description = f"calib's own {words['op']}, whose benchmark fails here"
    question = Question(measure.name, machine, template, measure.method, description, expected, words, entry)
    return question if expected else None
