"""Finds where a kernel reads each argument that its launch is said to give, in its PTX and in its SASS."""

import re
import struct
from collections.abc import Mapping, Sequence

from calib.backends.cuda.toolchain.host_code import split_statements
from calib.core.errors import BadInput
from calib.core.listing import Listing
from calib.isas.sass import ptx_semantics, semantics
from calib.isas.sass.ptx import Parameter, PtxFunction

LAUNCH = ("gridDim.x", "blockIdx.x")
INNERMOST = re.compile(r"\([^()]*\)|<[^<>]*>|\[[^\[\]]*\]")


def parameter_names(source: str, function: str, count: int) -> Sequence[str]:
    """From preprocessed CUDA, since PTX only numbers them. Empty unless its definitions agree."""
    found = set()
    for statement in split_statements(source):
        if not statement.opens or "((global))" not in statement.text:
            continue
        head = _without_attributes(statement.code)
        named = re.search(r"\bvoid\b[\w\s:]*?(\w+) ?(?:<[^()]*> ?)?\((.*)\)", head)
        if named and (named[1] == function or f"{len(named[1])}{named[1]}" in function):
            declared = named[2]
            while INNERMOST.search(declared):
                declared = INNERMOST.sub(" ", declared)
            found.add(
                tuple(re.split(r"\W", each.partition("=")[0].strip())[-1] for each in declared.split(","))
            )
    fitting = [names for names in found if len(names) == count]
    return fitting[0] if len(fitting) == 1 else ()


def _without_attributes(code: str) -> str:
    while found := re.search(r"\b__attribute__ ?\(", code):
        depth, end = 1, found.end()
        while depth and end < len(code):
            depth, end = depth + (code[end] == "(") - (code[end] == ")"), end + 1
        code = f"{code[: found.start()]} {code[end:]}"
    return code


def known_values(
    arguments: Mapping[str, str], names: Sequence[str], ptx: PtxFunction, sass: Listing
) -> dict[str, int]:
    """By PTX name, and by word of the constant bank. An argument goes by its name, or its place from 0."""
    places = {str(at): at for at in range(len(ptx.declared))}
    places |= {name: at for each in (names, [p.name for p in ptx.declared]) for at, name in enumerate(each)}
    known: dict[str, int] = {}
    given: dict[int, bytes] = {}
    for name, text in arguments.items():
        if name in LAUNCH:
            value = int.from_bytes(_encoded(name, text, Parameter(name, "u32", 4, 4)), "little")
            known[semantics.launch_places(sass)[name]] = value
            known[ptx_semantics.launch_places(ptx.listing)[name]] = value
        elif name in places:
            given[places[name]] = _encoded(name, text, ptx.declared[places[name]])
            known[ptx.declared[places[name]].name] = int.from_bytes(given[places[name]], "little")
        else:
            choices = ", ".join([*(names or map(str, range(len(ptx.declared)))), *LAUNCH])
            raise BadInput(f"{sass.function} has no argument {name}", f"name one of: {choices}")
    return known | _constant_words(ptx.declared, given, sass)


def _encoded(name: str, text: str, parameter: Parameter) -> bytes:
    if not parameter.type or parameter.size > 8:
        raise BadInput(f"{name} is a structure", "pass the count to the kernel as a number of its own")
    real, bits = {"f32": "<f", "f64": "<d"}.get(parameter.type), 8 * parameter.size
    try:
        if real:
            return struct.pack(real, float(text))
        value = int({"true": "1", "false": "0"}.get(text, text), 0)
        return value.to_bytes(parameter.size, "little", signed=value < 0)
    except (ValueError, OverflowError) as error:
        kind = "number" if real else "whole number"
        raise BadInput(f"{name} takes a {kind} of {bits} bits, and `{text}` is not one") from error


def _constant_words(
    parameters: Sequence[Parameter], given: Mapping[int, bytes], sass: Listing
) -> dict[str, int]:
    """Each parameter's place is named with its size too, since small ones share a word."""
    address = int(sass.trips_in.rpartition("[")[2].rstrip("]"), 16)
    known: dict[str, int] = {}
    unknown = set()
    for at, parameter in enumerate(parameters):
        address += -address % parameter.alignment
        if at in given and parameter.size < 4:
            known[f"c[0x0][{address:#x}].{8 * parameter.size}"] = int.from_bytes(given[at], "little")
        for n in range(parameter.size):
            word, byte = f"c[0x0][{address + n & ~3:#x}]", (address + n) % 4
            if at in given:
                known[word] = known.get(word, 0) | given[at][n] << 8 * byte
            else:
                unknown.add(word)
        address += parameter.size
    return {place: value for place, value in known.items() if place not in unknown}
