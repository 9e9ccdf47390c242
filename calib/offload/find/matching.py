"""Finds the functions of a file that compute something in the catalogue. Their names play no part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from calib.offload.catalogue.entries import Entry, entries
from calib.offload.driver import Answers, Batch, Call, Driver
from calib.offload.find import crc
from calib.offload.find.binding import Binding, bindings
from calib.offload.find.cases import Cases
from calib.offload.parse.c_types import signature_of
from calib.offload.parse.effects import constants_elsewhere, set_up_for
from calib.offload.parse.functions import Shapes
from calib.offload.parse.unit import Unhandled
from calib.offload.project import Source

CALL_MS = 30  # for a few bytes. A function that is something else may well loop for ever on them
ENOUGH = 5  # of the eight cases with small values, or of the eight without
MOST_GUESSES = 600


@dataclass(frozen=True)
class Match:
    """It agreed with the entry's reference on a first look. `reference` is a library and a name in that."""

    binding: Binding
    call: Call
    constants: Sequence[int]
    watched: Path
    reference: tuple[Path, str]


class Discovery:
    """`text` is the source without any earlier patch. `unhandled` has each function's reason."""

    def __init__(self, source: Source, text: str, shapes: Shapes, driver: Driver) -> None:
        self._source, self._text, self._shapes, self._driver = source, text, shapes, driver
        self.unhandled: dict[str, str] = {}
        self.tried: list[str] = []

    def shaped_like(self, function: str) -> list[Entry]:
        traits = self._shapes.traits(function)
        return [each for each in entries().values() if all(traits.intersection(one) for one in each.shape)]

    def call_of(self, function: str) -> Call:
        unit = self._shapes.unit
        set_up = set_up_for(function, self._shapes)
        tables = sorted(constants_elsewhere([function, *set_up], self._shapes))
        objects = (self._driver.definitions_of(each)[0].object for each in tables)
        return Call(function, signature_of(unit.function(function), unit), set_up, tuple(objects))

    def matches(self, others: Sequence[str] = ()) -> list[Match]:
        """Among the file's own functions, and those others."""
        unit, guesses, calls = self._shapes.unit, {}, {}
        for function in (*unit.own_functions(), *others):
            try:
                signature = signature_of(unit.function(function), unit)
                fitting = {
                    entry.name: list(bindings(function, signature, entry, unit))
                    for entry in entries().values()
                    if entry.name != crc.CASTAGNOLI  # which is told from other polynomials by its answers
                }
                shaped = self.shaped_like(function) if any(fitting.values()) else []
                if found := [each for entry in shaped for each in fitting.get(entry.name, ())]:
                    calls[function], guesses[function] = self.call_of(function), found[:MOST_GUESSES]
            except Unhandled as why:
                self.unhandled[function] = str(why)
            except RecursionError:
                self.unhandled[function] = "it is nested too deeply"
        self.tried = list(guesses)
        return self._identified_apart(guesses, calls) if guesses else []

    def _identified_apart(
        self, guesses: Mapping[str, Sequence[Binding]], calls: Mapping[str, Call]
    ) -> list[Match]:
        """All are built together, and halved where that fails, so that one function stops no other."""
        try:
            return self.identified(guesses, {each: calls[each] for each in guesses})
        except Unhandled as why:
            self._driver.library(self._source, self._text, "watched", [])  # the file itself may be at fault
            if len(guesses) == 1:
                self.unhandled |= dict.fromkeys(guesses, str(why))
                return []
        pairs = list(guesses.items())
        halves = pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :]
        return [match for half in halves for match in self._identified_apart(dict(half), calls)]

    def identified(self, guesses: Mapping[str, Sequence[Binding]], calls: Mapping[str, Call]) -> list[Match]:
        """The best of each function's guesses, where one agrees with it."""
        watched = self._driver.library(self._source, self._text, "watched", list(calls.values()))
        bound = self._with_polynomials([each for found in guesses.values() for each in found], watched)
        looks = {key: Cases(each).first_look() for key, each in {_layout(e): e for e in bound}.items()}
        asked = {
            (each.function, _layout(each)): Batch(each.function, looks[_layout(each)], CALL_MS)
            for each in bound
        }
        own = dict(zip(asked, self._driver.run(watched, list(asked.values())), strict=True))
        for function in guesses:
            failures = [answers.failure for (name, _), answers in own.items() if name == function]
            if failures and all(failures):
                self.unhandled[function] = f"on short inputs of random bytes, it {failures[0]}"
        bound = [each for each in bound if not own[each.function, _layout(each)].failure]
        if not bound:
            return []
        try:
            library, names = self._references(bound)
        except Unhandled:
            if not (bound := self._compiling(bound)):
                raise
            library, names = self._references(bound)
        batches = {
            name: Batch(name, looks[_layout(each)], 10 * CALL_MS)
            for name, each in zip(names, bound, strict=True)
        }
        theirs = dict(zip(batches, self._driver.run(library, list(batches.values())), strict=True))
        best: dict[str, tuple[int, Binding, str]] = {}
        for binding, name in zip(bound, names, strict=True):
            score = _agreement(own[binding.function, _layout(binding)], theirs[name])
            if score > best.get(binding.function, (0,))[0]:
                best[binding.function] = score, binding, name
        return [
            Match(binding, calls[function], self._shapes.constants(function), watched, (library, name))
            for function, (_, binding, name) in best.items()
        ]

    def _with_polynomials(self, guesses: Sequence[Binding], watched: Path) -> list[Binding]:
        def is_open(each: Binding) -> bool:
            return each.entry.name == crc.GENERAL and "polynomial" not in each.options

        probes = {
            (each.function, _layout(each)): crc.probe(each, CALL_MS) for each in filter(is_open, guesses)
        }
        answers = dict(zip(probes, self._driver.run(watched, list(probes.values())), strict=True))
        found = []
        for each in guesses:
            if not is_open(each) or (answer := answers[each.function, _layout(each)]).failure:
                found.append(each)  # a failure will recur in the first look, which reports it
            else:
                found += crc.fitted(each, answer, self._shapes.constants(each.function))
        return found

    def _compiling(self, guesses: Sequence[Binding]) -> list[Binding]:
        """A guess that C refuses, as it does an assignment to an array, is a wrong guess."""
        found: list[Binding] = []
        for half in (guesses[: len(guesses) // 2], guesses[len(guesses) // 2 :]) if guesses[1:] else ():
            try:
                self._references(half)
                found += half
            except Unhandled:
                found += self._compiling(half)
        return found

    def _references(self, guesses: Sequence[Binding]) -> tuple[Path, list[str]]:
        """A function for each guess, with the original's parameters. Like guesses share one."""
        references: dict[tuple[object, ...], str] = {}
        functions: dict[tuple[object, ...], Call] = {}
        parts, names = [], []
        for each in guesses:
            entry, signature = each.entry, each.signature
            options = (entry.name, *(each.options.get(name) for name in entry.options))
            if options not in references:
                references[options] = f"calib_reference{len(references)}"
                parts.append(entry.reference_code(references[options], each.options))
            body = "\n".join(each.statements(references[options]))
            if (key := (signature.returned, signature.declared, body, _layout(each))) not in functions:
                functions[key] = Call(f"calib_guess{len(functions)}", signature)
                parts.append(f"static {key[0]} {functions[key].function}({key[1]}) {{\n{body}\n}}")
            names.append(functions[key].function)
        source = replace(self._source, flags=(*self._source.flags, "-Og"))
        return self._driver.library(
            source, self._text, "optimised", [*functions.values()], "\n".join(parts)
        ), names


def _layout(binding: Binding) -> tuple[object, ...]:
    """Guesses that agree in this are given the same cases."""
    operands = binding.form.operands
    sizes = " ".join(each.size for each in operands.values()).replace("(", " ").split()
    places = (
        (operands[role], slot.parameter, slot.bits, slot.is_member, slot.is_end)
        for role, slot in binding.slots.items()
    )
    return repr(list(places)), *(value for name, value in binding.options.items() if name in sizes)


def _agreement(own: Answers, theirs: Answers) -> int:
    same = [] if theirs.failure else (own.words == theirs.words).tolist()
    return sum(same) if max(sum(same[:8]), sum(same[8:])) >= ENOUGH else 0
