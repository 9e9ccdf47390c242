"""Finds the functions of a file that compute something in the catalogue. Their names play no part."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from calib.offload.builder import Call, in_halves
from calib.offload.c_file import CFile
from calib.offload.catalogue.entries import Entry, entries
from calib.offload.driver import Answers, Batch, Library
from calib.offload.find import crc
from calib.offload.find.binding import Binding, bindings
from calib.offload.find.cases import Cases
from calib.offload.findings import Unhandled
from calib.offload.parse.functions import Function

CALL_MS = 30  # for a few bytes. A function that is something else may well loop for ever on them
ENOUGH = 5  # of the eight cases with small values, or of the eight without
MOST_GUESSES = 600


class Match(NamedTuple):
    """A function that agreed with an entry's reference on short inputs.

    `watched` is the original, built to report its comparisons. `reference` is a library and a name in that.
    """

    function: Function
    call: Call
    binding: Binding
    watched: Library
    reference: tuple[Library, str]


def shaped_like(function: Function) -> list[Entry]:
    traits = function.traits
    return [each for each in entries().values() if all(traits.intersection(one) for one in each.shape)]


def find_matches(file: CFile, functions: Sequence[Function]) -> tuple[list[Match], dict[str, str], list[str]]:
    """The matches; the reason for each function that is unhandled; and the names of all that were called."""
    guesses, calls, unhandled = dict[str, list[Binding]](), list[Call](), dict[str, str]()
    # CRC-32C is told from the other polynomials by its answers.
    sought = [each for each in entries().values() if each.name != crc.CASTAGNOLI]
    for function in functions:
        try:
            fitting = [each for entry in sought for each in bindings(function, entry)]
            shaped = [each.name for each in shaped_like(function)] if fitting else []
            if found := [each for each in fitting if each.entry.name in shaped]:
                calls.append(file.call_of(function))
                guesses[function.name] = found[:MOST_GUESSES]
        except Unhandled as why:
            unhandled[function.name] = str(why)
        except RecursionError:
            unhandled[function.name] = "it is nested too deeply"

    def on_failure(some: Sequence[Call], why: Unhandled) -> None:
        file.library("watched", [])  # raises if the file itself is at fault
        if len(some) == 1:
            unhandled[some[0].function] = str(why)

    matches = in_halves(lambda some: best_guesses(file, some, guesses, unhandled), calls, on_failure)
    return matches, unhandled, [*guesses]


def best_guesses(
    file: CFile, calls: Sequence[Call], guesses: Mapping[str, list[Binding]], unhandled: dict[str, str]
) -> list[Match]:
    """Each function's best guess, if one agrees with it. A function that always fails is `unhandled`."""
    watched, call_of = file.library("watched", calls), {each.function: each for each in calls}
    bound = _with_polynomials(file, [each for function in call_of for each in guesses[function]], watched)
    cases = {layout: Cases(each).first_look() for layout, each in {e.layout: e for e in bound}.items()}
    own = watched.run({(e.function, e.layout): Batch(e.function, cases[e.layout], CALL_MS) for e in bound})
    for function in call_of:
        failures = [answers.failure for (name, _), answers in own.items() if name == function]
        if failures and all(failures):
            unhandled[function] = f"on short inputs of random bytes, it {failures[0]}"
    bound = [each for each in bound if not own[each.function, each.layout].failure]
    # A guess that does not compile, such as one that assigns to an array, is just a wrong guess.
    errors: list[Unhandled] = []
    built = in_halves(lambda some: [_references(file, some)], bound, lambda _, why: errors.append(why))
    if errors and not built:
        raise errors[0]
    best: dict[str, tuple[int, Match]] = {}
    for library, named in built:
        theirs = library.run({name: Batch(name, cases[each.layout], 10 * CALL_MS) for each, name in named})
        for binding, name in named:
            function = binding.function
            score = _agreement(own[function, binding.layout], theirs[name])
            if score > best.get(function, (0,))[0]:
                match = Match(file.functions[function], call_of[function], binding, watched, (library, name))
                best[function] = score, match
    return [match for _, match in best.values()]


def _with_polynomials(file: CFile, guesses: Sequence[Binding], watched: Library) -> list[Binding]:
    def is_open(each: Binding) -> bool:
        return each.entry.name == crc.GENERAL and "polynomial" not in each.options

    probes = {(each.function, each.layout): each for each in filter(is_open, guesses)}
    answers = watched.run({key: crc.probe(each, CALL_MS) for key, each in probes.items()})
    found = []
    for each in guesses:
        if not is_open(each) or (answer := answers[each.function, each.layout]).failure:
            found.append(each)  # a failure will recur on the short inputs, and is reported there
        else:
            found += crc.fitted(each, answer, file.functions[each.function].constants)
    return found


def _references(file: CFile, guesses: Sequence[Binding]) -> tuple[Library, list[tuple[Binding, str]]]:
    """A function for each guess, which has the original's parameters. Like guesses share one."""
    references: dict[tuple[object, ...], str] = {}
    functions: dict[tuple[object, ...], Call] = {}
    parts, named = [], []
    for each in guesses:
        entry, signature = each.entry, each.signature
        options = (entry.name, *(each.options.get(name) for name in entry.options))
        if options not in references:
            references[options] = f"calib_reference{len(references)}"
            parts.append(entry.reference_code(references[options], each.options))
        body = "\n".join(each.statements(references[options]))
        if (key := (signature.returned, signature.declared, body, each.layout)) not in functions:
            functions[key] = Call(f"calib_guess{len(functions)}", signature)
            parts.append(f"static {key[0]} {functions[key].function}({key[1]}) {{\n{body}\n}}")
        named.append((each, functions[key].function))
    source = replace(file.source, flags=(*file.source.flags, "-Og"))
    library = file.builder.library(source, file.text, "optimised", [*functions.values()], "\n".join(parts))
    return library, named


def _agreement(own: Answers, theirs: Answers) -> int:
    same = [] if theirs.failure else (own.words == theirs.words).tolist()
    return sum(same) if max(sum(same[:8]), sum(same[8:])) >= ENOUGH else 0
