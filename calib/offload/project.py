"""The user's files, and the flags that each is compiled with."""

import json
import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from calib.core.errors import BadInput
from calib.toolchain.source_file import read_source_file

BYTE_ORDER_MARK = "\xef\xbb\xbf"  # as it stands in a source's text
DATABASE = "compile_commands.json"
WITH_PATH = ("-iquote", "-isystem", "-idirafter", "-include", "-imacros", "--sysroot=", "--sysroot", "-I")
WITH_WORD = ("-D", "-U")
KEPT = ("-std", "--std", "-ansi", "-m", "-O", "-f", "-W", "-w", "-pedantic", "-pthread", "-nostdinc")
# These write files, load code or belong to the linker.
DROPPED = (
    *("-fsanitize", "-flto", "-fprofile", "-ftest-coverage", "-fdump", "-fplugin", "-fsyntax-only"),
    *("-fstack-usage", "-fcallgraph-info", "-fopt-info", "-ftime-", "-fuse-ld", "-fvisibility"),
    *("-Wl,", "-Wp,-M", "-Wa,-a", "-mllvm"),
)


@dataclass(frozen=True)
class Source:
    """`name` is its path from the current folder. `text` has a character for each byte."""

    name: str
    path: Path
    text: str
    flags: tuple[str, ...]


def read_sources(files: Sequence[Path], flags: str, database: Path | None) -> list[Source]:
    """A file's own flags come from the database, and those that are given follow them."""
    here = Path.cwd()
    usual = (path for path in (here / DATABASE, here / "build" / DATABASE) if path.is_file())
    database = database or next(usual, None)
    known = _commands(database / DATABASE if database.is_dir() else database) if database else {}
    given = tuple(_usable(_words(flags, "--cflags"), here))
    sources = {}
    for file in files:
        path = file.resolve()
        text = read_source_file(file).decode("latin-1")
        sources[path] = Source(os.path.relpath(path, here), path, text, known.get(path, ()) + given)
    return list(sources.values())


def quoted(name: str) -> str:
    """A path as a string, for C or for git."""
    escaped = (chr(e) if 32 <= e < 127 and e not in b'"?\\' else f"\\{e:03o}" for e in os.fsencode(name))
    return f'"{"".join(escaped)}"'


def _words(text: str, origin: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise BadInput(f"{origin} cannot be split into words: {error}", "quote it as for a shell") from error


def _commands(database: Path) -> dict[Path, tuple[str, ...]]:
    found: dict[Path, tuple[str, ...]] = {}
    try:
        for entry in json.loads(database.read_bytes()):
            folder = (database.parent / entry["directory"]).resolve()
            words = entry.get("arguments") or _words(entry["command"], f"a command in {database}")
            found.setdefault((folder / entry["file"]).resolve(), tuple(_usable(words[1:], folder)))
    except OSError as error:
        raise BadInput(f"cannot read {database}: {error.strerror}") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise BadInput(
            f"{database} is not a compilation database: {error!r}",
            "it must list entries with `directory`, `file`, and `command` or `arguments`",
        ) from error
    return found


def _usable(words: Sequence[str], folder: Path) -> Iterator[str]:
    """The flags that bear on the code, with their paths made absolute."""
    rest = iter(words)
    for word in rest:
        if flag := next((each for each in WITH_PATH if word.startswith(each)), ""):
            yield from (flag.rstrip("="), str(folder / (word.removeprefix(flag) or next(rest, ""))))
        elif word.startswith(WITH_WORD):
            yield word + (next(rest, "") if word in WITH_WORD else "")
        elif word.startswith(KEPT) and not word.startswith(DROPPED):
            yield word
