"""What Linux tells of a RISC-V core."""

import subprocess
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory

from calib.core.errors import MissingTool
from calib.toolchain.compiler import CompileFailed, find_compiler

PROBE = Path(__file__).with_name("vector_bytes.c")
SHORTEST_VECTOR = 16


def features(line: str) -> str:
    """As in rv64imafdcv_zba_zbb: single letters, then longer names (Linux's arch/riscv/kernel/cpu.c)."""
    letters, *names = line.removeprefix("rv64").split("_")
    return " ".join([*letters, *names])


def scalable_bytes(root: Path, features: Collection[str]) -> int:
    """Only a register tells, so a program reads it. Without vectors, the answer is not used."""
    if "v" not in features:
        return SHORTEST_VECTOR
    with TemporaryDirectory(prefix="calib-") as folder:
        try:
            find_compiler("riscv64").run([str(PROBE), "-o", "probe"], Path(folder))
            return int(subprocess.check_output([Path(folder, "probe")], timeout=30))
        except (CompileFailed, OSError, subprocess.SubprocessError) as error:
            raise MissingTool(
                f"Linux lists the vector extension, but its length cannot be read: {error}",
                "use a kernel that lists `v` only for version 1.0 of the extension",
            ) from error
