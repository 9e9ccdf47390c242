"""Measures a C file: its size, its syntax tree, and how often it uses each kind of construct."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from pycparser.c_parser import CParser, ParseError

from calib.core.errors import BadInput
from calib.toolchain.compiler import CompileFailed, Compiler
from calib.toolchain.plain_c import plain_c
from calib.toolchain.source_file import read_source_file

SIZES = ("bytes", "lines", "nodes", "depth")
LAYOUT = ("bytes", "lines")  # comments and spacing change these, so they are no features
CONSTRUCTS = {
    "functions": ("FuncDef",),
    "declarations": ("Decl",),
    "loops": ("For", "While", "DoWhile"),
    "branches": ("If", "TernaryOp", "Case"),
    "jumps": ("Goto", "Break", "Continue", "Return"),
    "calls": ("FuncCall",),
    "accesses": ("ArrayRef", "StructRef"),
    "operators": ("BinaryOp", "UnaryOp"),
    "assignments": ("Assignment",),
}


def measure_source(path: Path, compiler: Compiler, flags: Sequence[str]) -> dict[str, float]:
    """Raises BadInput with the reason why the file cannot be measured."""
    data = read_source_file(path)
    types, code, assembly = plain_c(_preprocessed(path, compiler, flags))
    try:
        own = CParser().parse(f"{types}\n{code}", path.name).ext[types.count(";") :]
    except (ParseError, AssertionError) as error:
        raise BadInput(f"it does not parse: {error}") from error
    except RecursionError as error:
        raise BadInput("it is nested too deeply to parse") from error
    if not own:
        raise BadInput("it has no code of its own")
    kinds: Counter[str] = Counter()
    depth, level = 0, own
    while level:
        kinds.update(type(node).__name__ for node in level)
        depth, level = depth + 1, [child for node in level for _, child in node.children()]
    return {
        "bytes": len(data),
        "lines": sum(bool(line.strip()) for line in data.splitlines()),
        "nodes": kinds.total(),
        "depth": depth,
        **{name: sum(kinds[kind] for kind in members) for name, members in CONSTRUCTS.items()},
        "assembly": assembly,
    }


def _preprocessed(path: Path, compiler: Compiler, flags: Sequence[str]) -> str:
    with TemporaryDirectory() as folder:
        output = Path(folder, "source.i")
        source = f"./{path}" if str(path).startswith(("-", "@")) else str(path)
        try:
            compiler.run(["-E", "-std=gnu11", *flags, "-x", "c", source, "-o", str(output)], Path.cwd())
        except CompileFailed as error:
            raise BadInput(f"the preprocessor refused it: {error}") from error
        return output.read_bytes().decode(errors="replace")
