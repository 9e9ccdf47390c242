"""Builds the tool against the libraries that Valgrind installs, once for each user."""

import hashlib
import os
import platform
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from calib.core.errors import MissingTool
from calib.core.protocols.measuring import Ability
from calib.core.user_cache import user_cache
from calib.toolchain.compiler import CompileFailed, Compiler, find_compiler

SOURCES = Path(__file__).with_name("tool")
INSTALL = "install it with its headers, as with `apt install valgrind` or `dnf install valgrind-devel`"
ARCHES = {"x86_64": "amd64", "aarch64": "arm64"}
COMPILING = (
    *("-O2", "-std=gnu11", "-fno-strict-aliasing", "-fno-stack-protector", "-fno-pie", "-U_FORTIFY_SOURCE"),
    *("-static", "-no-pie", "-nodefaultlibs", "-nostartfiles", "-u", "_start", "-Wl,--build-id=none"),
    "-Wl,--wrap=vgPlain_di_notify_mmap,--wrap=sanityCheckIRSB,--wrap=cprop_BB",
)
VECTORS = {"avx2": "-mavx2", "bmi1": "-mbmi", "bmi2": "-mbmi2", "popcnt": "-mpopcnt", "abm": "-mlzcnt"}


@dataclass(frozen=True)
class Valgrind:
    """An installation. `platform` is as in `amd64-linux`."""

    launcher: Path
    platform: str
    load_address: str
    headers: Path
    libraries: tuple[Path, ...]


def find_valgrind() -> Valgrind:
    """The one on PATH."""
    if not (found := shutil.which("valgrind")):
        raise MissingTool("there is no valgrind", INSTALL)
    launcher = Path(found).resolve()
    return valgrind_in(launcher.parent.parent, launcher, platform.machine())


def tracing_ability() -> Ability:
    """It builds nothing."""
    try:
        valgrind, _ = find_valgrind(), find_compiler(platform.machine())
    except MissingTool as error:
        return Ability(
            "tracer", False, f"{error.cause}; `calib profile` and `calib clone` need it", error.remedy
        )
    return Ability("tracer", True, f"{valgrind.launcher} has the headers that it is built with, on first use")


def valgrind_in(prefix: Path, launcher: Path, arch: str) -> Valgrind:
    """Files are looked for beside valgrind.pc, whose own paths are wrong once a package has been moved."""
    wanted = f"{ARCHES.get(arch, arch)}-linux"
    for description in (
        *prefix.glob("lib*/pkgconfig/valgrind.pc"),
        *prefix.glob("lib/*/pkgconfig/valgrind.pc"),
    ):
        facts = dict(re.findall(r"^(\w+)=(.*)$", description.read_text(), re.MULTILINE))
        folder, headers = description.parent.parent / "valgrind", prefix / "include" / "valgrind"
        core, vex, support = (folder / f"lib{name}-{wanted}.a" for name in ("coregrind", "vex", "gcc-sup"))
        needed = (core, vex, headers / "pub_tool_tooliface.h")
        if facts.get("platform") == wanted and all(map(Path.exists, needed)):
            libraries = (core, vex, support) if support.exists() else (core, vex)
            return Valgrind(launcher, wanted, facts["valt_load_address"], headers, libraries)
    raise MissingTool(f"{launcher} lacks the headers and libraries that its tools are built with", INSTALL)


def built_tool(valgrind: Valgrind, scratch: Path) -> Path:
    """Its path, less the platform that Valgrind adds. `scratch` is for a user who can have no cache."""
    flags, folder = _vector_flags(), user_cache("tracer") or scratch
    stamps = [(each, each.stat().st_size, each.stat().st_mtime) for each in valgrind.libraries]
    texts = [(each.name, each.read_bytes()) for each in sorted(SOURCES.glob("*.[ch]"))]
    name = hashlib.sha256(repr((stamps, texts, flags, COMPILING)).encode()).hexdigest()[:16]
    program = folder / f"{name}-{valgrind.platform}"
    if not program.exists():
        with FileLock(folder / f"{name}.lock"):
            if not program.exists():
                build(valgrind, find_compiler(platform.machine()), flags, program)
    if not os.access(program, os.X_OK):
        raise MissingTool(f"programs in {folder} may not be run", "name another folder in XDG_CACHE_HOME")
    return folder / name


def build(valgrind: Valgrind, compiler: Compiler, flags: tuple[str, ...], program: Path) -> None:
    arch = valgrind.platform.partition("-")[0]
    names = (f"VGA_{arch}", "VGO_linux", f"VGP_{arch}_linux", f"VGPV_{arch}_linux_vanilla")
    arguments = [
        *(*COMPILING, *flags, *(f"-D{name}=1" for name in names), "-isystem", str(valgrind.headers)),
        *(f"-Wl,-Ttext-segment={valgrind.load_address}", "-o", "tool"),
        *map(str, (*sorted(SOURCES.glob("*.c")), *valgrind.libraries, "-lgcc", *valgrind.libraries[2:])),
    ]
    with TemporaryDirectory(dir=program.parent) as folder:
        try:
            compiler.run(arguments, Path(folder))
        except CompileFailed as error:
            cause = f"calib's tool does not build against {valgrind.launcher}: {error}"
            raise MissingTool(
                cause, "it needs Valgrind 3.19 or later, and gcc or clang with GNU ld"
            ) from error
        Path(folder, "tool").replace(program)


def _vector_flags() -> tuple[str, ...]:
    try:
        listed = re.search(r"^flags\s*:(.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    except OSError:
        return ()
    return tuple(flag for name, flag in VECTORS.items() if listed and name in listed[1].split())
