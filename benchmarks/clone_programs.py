"""The real programs that are cloned, and their inputs, which come from a seed."""

import argparse
import random
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import accumulate
from pathlib import Path

from jinja2 import Template

from benchmarks.clone_servers import Server, memcached, postgres

INPUTS = Path(__file__).with_name("clone_inputs")
# The same for every run, so that a program does the same work each time.
ENVIRONMENT = {"PATH": "/usr/bin:/bin", "LC_ALL": "C", "PERL_HASH_SEED": "1"}
# The usual size of each input, and a size that gem5 can run twelve times.
SIZES = {
    "perl": (45_000, 100),  # words
    "cc1": (9, 1),  # functions
    "sqlite3": (40_000, 100),  # rows
    "bfs": (1 << 24, 1 << 14),  # vertices
    "bc": (1 << 22, None),
    "postgres": (1_000, None),  # transactions
    "gawk": (150_000, 400),  # words
    "zstd": (400_000, 1_000),
    "lua": (60_000, 80),
    "pr": (1 << 24, 1 << 14),
    "memcached": (100_000, None),  # requests
}


@dataclass(frozen=True)
class Program:
    name: str
    command: list[str]
    server: Server | None = None


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=lambda text: Path(text).resolve(), metavar="DIR")
    parser.add_argument("--only", action="append", metavar="GLOB", help="these programs; may be repeated")
    parser.add_argument("--gap", type=Path, metavar="FOLDER", help="holds GAP's converter, bfs, bc and pr")
    parser.add_argument("--originals", action="store_true", help="only measure the originals, and keep that")
    parser.add_argument("--clone", type=Path, metavar="BINARY", help="judge this clone, and make none")
    parser.add_argument("--again", action="store_true", help="judge the clones that DIR has, and make none")
    return parser


def chosen(arguments: argparse.Namespace, times: float = 1, is_short: bool = False) -> Iterator[Program]:
    inputs = arguments.folder / "inputs"
    inputs.mkdir(parents=True, exist_ok=True)
    for name, sizes in SIZES.items():
        size = sizes[is_short]
        if size and any(fnmatchcase(name, glob) for glob in arguments.only or "*"):
            try:
                yield _program(name, round(size * times), inputs, arguments.gap)
            except FileNotFoundError as missing:
                print(f"{name}: not run: there is no {missing.filename or missing}", flush=True)


def _program(name: str, size: int, inputs: Path, gap: Path | None) -> Program:
    if name in ("postgres", "memcached"):
        server = (postgres if name == "postgres" else memcached)(size, inputs)
        return Program(name, server.command, server)
    if name in ("bfs", "bc", "pr"):
        if not gap:
            raise FileNotFoundError("--gap")
        graph = _graph(size, inputs, gap)
        words = [gap.resolve() / name, "-f", graph, "-n", 1, *["-i", 1] * (name != "bfs")]
    elif name == "cc1":
        compiler = subprocess.check_output(["gcc", "-print-prog-name=cc1"], text=True).strip()
        words = [compiler, "-quiet", "-O2", _filled("functions.c", size, inputs), "-o", "/dev/null"]
    elif name == "sqlite3":
        words = [name, "-init", "/dev/null", ":memory:", f".read '{_filled('rows.sql', size, inputs)}'"]
    else:
        words = {
            "perl": [name, shutil.copy(INPUTS / "words.pl", inputs)],
            "gawk": [name, "-f", shutil.copy(INPUTS / "words.awk", inputs)],
            "lua": ["lua5.4", shutil.copy(INPUTS / "words.lua", inputs)],
            "zstd": [name, "-7", "--single-thread", "--no-asyncio", "-c"],
        }[name] + [_text(size, inputs)]
    if not (found := shutil.which(words[0])):
        raise FileNotFoundError(words[0])
    return Program(name, [str(word) for word in (found, *words[1:])])


def _text(size: int, inputs: Path) -> Path:
    """Made-up words, as common as Zipf's law has them."""
    path, seeded = inputs / f"text-{size}", random.Random(1)
    if not path.exists():
        words = ["".join(seeded.choices("etaoinshrdlucmfw", k=seeded.randint(2, 9))) for _ in range(20_000)]
        weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
        with path.with_suffix(".part").open("w") as file:
            for _ in range(size // 10):
                print(*seeded.choices(words, cum_weights=weights, k=10), file=file)
        path.with_suffix(".part").rename(path)
    return path


def _filled(name: str, size: int, inputs: Path) -> Path:
    path = inputs / f"{size}-{name}"
    text = Template((INPUTS / f"{name}.j2").read_text()).render(size=size, pick=random.Random(1).choice)
    if not path.exists() or path.read_text() != text:
        path.write_text(text)
    return path


def _graph(size: int, inputs: Path, gap: Path) -> Path:
    """Uniformly random, from GAP's own seed."""
    scale = size.bit_length() - 1
    path = inputs / f"graph-{scale}.sg"
    if not path.exists():
        made = [gap.resolve() / "converter", "-u", str(scale), "-k", "2", "-b", path.with_suffix(".part")]
        subprocess.run(made, check=True, capture_output=True)
        path.with_suffix(".part").rename(path)
    return path
