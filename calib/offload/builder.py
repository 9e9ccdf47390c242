"""Compiles versions of the user's files, in a scratch folder."""

from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple, TypeVar

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from calib.core.errors import MissingTool
from calib.core.templates import fill
from calib.offload.driver import Library
from calib.offload.findings import Unhandled
from calib.offload.parse.c_types import Signature
from calib.offload.parse.functions import Function
from calib.offload.project import BYTE_ORDER_MARK, Source, quoted
from calib.offload.sharing import without_secrets
from calib.toolchain.compiler import CompileFailed, Compiler

TEMPLATES = Path(__file__).with_name("templates")
SANITIZERS = "-fsanitize=address,undefined"
STYLES = {
    "watched": ("-O0", "-fsanitize-coverage=trace-cmp"),
    "sanitized": ("-O1", SANITIZERS),
    "optimised": (),  # it has the user's own level, or else -O2
}
LIBRARY_FLAGS = ("-w", "-Wno-error", "-fPIC", "-fvisibility=hidden", "-ffunction-sections", "-fdata-sections")
OBJECT_FLAGS = ("-c", "-O0", *LIBRARY_FLAGS)
Item = TypeVar("Item")
Result = TypeVar("Result")


class Call(NamedTuple):
    """A function to export. `set_up` is called before it, and `objects` have its tables from other files."""

    function: str
    signature: Signature
    set_up: Sequence[Function] = ()
    objects: Sequence[str] = ()


class Definition(NamedTuple):
    """A table of `size` bytes, in the object file that `source` compiles to."""

    source: Source
    object: str
    size: int


class Builder:
    """`launcher` goes before the driver's command, as an emulator does.

    `private_errors` has in full each compiler's error of which the reason leaves something out.
    """

    def __init__(self, folder: Path, compiler: Compiler, launcher: Sequence[str] = ()) -> None:
        self.folder, self.compiler, self._launcher = folder, compiler, launcher
        self.private_errors: dict[str, None] = {}
        self._numbers, self._objects = count(), dict[Source, Path]()

    def preprocessed(self, source: Source, text: str) -> str:
        return self._compile(source, text, ["-E", "-dD", "-w"], ".i").read_bytes().decode("latin-1")

    def check_syntax(self, source: Source, text: str) -> None:
        """With the user's own warnings."""
        self._compile(source, text, ["-fsyntax-only"], ".o")

    def library(
        self,
        source: Source,
        text: str,
        style: str,
        calls: Sequence[Call],
        extra: str = "",
        switches: Sequence[str] = (),
    ) -> Library:
        """Raises Unhandled. `extra` is more C, and `switches` are macros that the text must define."""
        text += fill(TEMPLATES, "calls.c", calls=calls, extra=extra, switches=switches)
        flags = [*STYLES[style], *LIBRARY_FLAGS, "-shared", "-Wl,--gc-sections", "-Dmain=calib_main"]
        if style != "watched" and "clang" not in self.compiler.version:
            flags.append("-fwhole-program")  # gcc drops what is not called: in a long file, nearly everything
        if objects := sorted({name for each in calls for name in each.objects}):
            flags += [*objects, "-Wl,--allow-multiple-definition"]
        return Library(self._compile(source, text, flags, ".so"), self.driver(style == "sanitized"))

    def definition(self, source: Source, table: str) -> Definition | None:
        """None unless the source compiles, and defines the table for other files."""
        try:
            path = self._objects.get(source) or self._compile(source, source.text, OBJECT_FLAGS, ".o")
        except Unhandled:
            return None
        with self._objects.setdefault(source, path).open("rb") as file:
            symbols = ELFFile(file).get_section_by_name(".symtab")
            named = symbols.get_symbol_by_name(table) if isinstance(symbols, SymbolTableSection) else None
        for each in named or ():
            if each["st_shndx"] != "SHN_UNDEF" and each["st_info"]["bind"] != "STB_LOCAL":
                return Definition(source, path.name, each["st_size"])
        return None

    def driver(self, is_sanitized: bool) -> tuple[str, ...]:
        """The command that loads a library. Its first use builds the program, so must be in one thread."""
        program = self.folder / ("driver-sanitized" if is_sanitized else "driver")
        # The sanitizers of some compilers crash at random in a position-independent program.
        linking = ["-no-pie", "-rdynamic", *[SANITIZERS, "-Wl,--allow-multiple-definition"] * is_sanitized]
        try:
            if not (self.folder / "driver.o").exists():
                self.compiler.run(["-O2", "-c", str(TEMPLATES / "driver.c")], self.folder)
            if not program.exists():
                self.compiler.run(["driver.o", *linking, "-o", program.name, "-ldl"], self.folder)
        except CompileFailed as error:
            raise MissingTool(
                f"the compiler cannot build a program{' with sanitizers' * is_sanitized}: {error}",
                "install libasan and libubsan for gcc, or libclang-rt-dev for clang",
            ) from error
        return (*self._launcher, str(program))

    def _compile(self, source: Source, text: str, flags: Sequence[str], suffix: str) -> Path:
        path = self.folder / f"version{next(self._numbers)}.c"
        # With this line, the compiler's errors name the user's file, and not the copy.
        text = f"#line 1 {quoted(source.name)}\n{text.removeprefix(BYTE_ORDER_MARK)}"
        path.write_bytes(text.encode("latin-1", errors="replace"))
        own = ["-O2", "-iquote", str(source.path.parent), *source.flags]
        try:
            self.compiler.run([*own, *flags, "-o", path.stem + suffix, path.name], self.folder)
        except CompileFailed as error:
            if (said := without_secrets(str(error))) != str(error):
                self.private_errors[str(error)] = None
            raise Unhandled(f"it does not compile: {said}") from error
        return path.with_suffix(suffix)


def in_halves(
    work: Callable[[Sequence[Item]], list[Result]],
    items: Sequence[Item],
    on_failure: Callable[[Sequence[Item], Unhandled], object],
) -> list[Result]:
    """Works on all of the items at once, and on halves where that fails, so that one stops no other."""
    try:
        return work(items) if items else []
    except Unhandled as why:
        on_failure(items, why)
    halves = (items[: len(items) // 2], items[len(items) // 2 :]) if items[1:] else ()
    return [each for half in halves for each in in_halves(work, half, on_failure)]
