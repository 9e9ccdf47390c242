"""What a measure asks of the machine, with every derived and assumed name written out."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from calib.core.checked_spec import Measure, Spec, Target
from calib.core.digest import digest
from calib.core.errors import BadInput
from calib.core.fill import FILL
from calib.core.formula import Apply, Formula, FormulaError, Read, Reference, Term
from calib.core.protocols.language import REPORTED, method_signatures
from calib.core.signature import Argument
from calib.core.trial import Arguments
from calib.core.units import convert
from calib.validate.bounds import Unavailable


@dataclass(frozen=True)
class Question:
    """`fixed` arguments are known before anything runs. `swept` ones read measures, by their full names.

    It is `void` when an argument can have no value, and so nothing is to be run.
    """

    measure: Measure
    signature: Mapping[str, Argument]
    fixed: Arguments
    swept: Mapping[str, Formula]
    void: bool

    def allows(self, name: str, value: float) -> bool:
        argument = self.signature[name]
        return (argument.minimum or 0) <= value <= (argument.maximum or value)

    def digest(self) -> str:
        """Covers what decides the run, and leaves out the limits that only judge it."""
        fixed = [(name, self._stated(name, value)) for name, value in sorted(self.fixed.items())]
        swept = sorted((name, repr(formula.term)) for name, formula in self.swept.items())
        counted = sorted({expected.metric for expected in self.measure.counters})
        return digest(self.measure.method, fixed, swept, counted)

    def _stated(self, name: str, value: float | str) -> object:
        if name == FILL or self.signature[name].kind != "file":
            return value if isinstance(value, str) else f"{value:.12g}"
        try:
            return Path(str(value)).read_bytes()
        except OSError as error:
            raise BadInput(f"{self.measure.position}: cannot read {value}: {error.strerror}") from error


def timed_measures(target: Target) -> list[Measure]:
    measures = (each for each in target.definitions.values() if isinstance(each, Measure))
    return [measure for measure in measures if measure.method != REPORTED]


def needs_machine(target: Target) -> bool:
    return any(isinstance(each, Measure) for each in target.definitions.values())


def arguments_of(kind: str, method: str) -> dict[str, Argument]:
    return {argument.name: argument for argument in method_signatures(kind)[method].arguments}


class Questions:
    """A name among `once_measured` is not written out, though the spec may now assume it."""

    def __init__(self, spec: Spec, once_measured: Collection[Reference] = ()) -> None:
        self.targets = {target.name: target for target in spec.targets}
        self._once_measured = once_measured

    def of(self, target: Target, measure: Measure) -> Question:
        signature = arguments_of(target.kind, measure.method)
        fixed: dict[str, float | str] = {}
        swept: dict[str, Formula] = {}
        void = False
        for name, given in measure.arguments.items():
            if isinstance(given, str):
                fixed[name] = given
                continue
            try:
                formula = self.written_out(target.name, given)
                if formula.reads:
                    swept[name] = formula
                else:
                    fixed[name] = formula.evaluate(_nothing)
            except FormulaError:
                void = True
        asked = Question(measure, signature, fixed, swept, void)
        outside = any(not isinstance(v, str) and not asked.allows(name, v) for name, v in fixed.items())
        return Question(measure, signature, fixed, swept, void or outside)

    def constant(self, owner: str, formula: Formula) -> float | None:
        try:
            return self.written_out(owner, formula).evaluate(_nothing)
        except FormulaError:
            return None

    def written_out(self, owner: str, formula: Formula) -> Formula:
        reads: set[Reference] = set()
        term = self._expand(owner, formula.term, reads)
        return Formula(formula.text, frozenset(reads), term)

    def _expand(self, owner: str, term: Term, reads: set[Reference]) -> Term:
        if isinstance(term, Apply):
            operands = tuple(self._expand(owner, operand, reads) for operand in term.operands)
            return _folded(Apply(term.operation, operands))
        if not isinstance(term, Read):
            return float(term)
        target = self.targets[term.reference.target or owner]
        reference = Reference(target.name, term.reference.name)
        definition = target.definitions.get(reference.name)
        if isinstance(definition, Measure) or reference in self._once_measured:
            reads.add(reference)
            return Read(reference, term.unit)
        if definition is None:
            held = target.loaded.parameters.get(reference.name) if target.loaded else None
            if held is None or held.value is None:
                raise Unavailable(f"{reference} has no value")
            return float(convert(held.value, held.unit, term.unit))
        inner, factor = (
            self._expand(target.name, definition.formula.term, reads),
            convert(1, definition.unit, term.unit),
        )
        return inner if factor == 1 else _folded(Apply("*", (inner, factor)))


def _folded(term: Apply) -> Term:
    constant = all(isinstance(operand, float) for operand in term.operands)
    return Formula("", frozenset(), term).evaluate(_nothing) if constant else term


def _nothing(reference: Reference) -> tuple[float, str]:
    raise Unavailable(f"{reference} is not known before the run")
