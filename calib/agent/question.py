"""Which measures have holes, and what each asks for."""

from calib.core.checked_spec import Measure
from calib.core.errors import BadInput
from calib.core.fill import DESCRIBE, FILL
from calib.core.machine import Machine
from calib.core.protocols.fills import Question, templates_of


def question_for(measure: Measure, kind: str, machine: Machine, table: str) -> Question | None:
    """None if its template has no holes. `table` is the architecture whose entries of isa/ it takes."""
    words = {name: held for name, held in measure.arguments.items() if isinstance(held, str) and name != FILL}
    templates = templates_of(kind)
    if DESCRIBE in words:
        question = Question(
            measure.name, kind, machine, measure.method, words.pop(DESCRIBE), measure.code, words
        )
        try:
            templates.check_question(question)
        except BadInput as error:
            raise BadInput(f"{measure.position}: {error.cause}", error.remedy) from error
        return question
    op = words.get("op", "")
    if not (op and measure.method in templates.BY_METHOD and (opcode := templates.library_opcode(op, table))):
        return None
    description = f"calib's own {op}, whose benchmark fails here"
    return Question(measure.name, kind, machine, measure.method, description, opcode, words, op)
