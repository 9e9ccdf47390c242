"""Each function's share of the processor time that a command takes, from templates/sampler.c."""

import shutil
import struct
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from calib.core.errors import CalibError, MissingTool
from calib.offload.builder import TEMPLATES
from calib.offload.commands import run_in_copy
from calib.toolchain.compiler import Compiler

FEWEST_MS = 20


def shares_of_time(command: str, folder: Path, compiler: Compiler, seconds: float) -> dict[str, float]:
    """Empty if it was too short, or is linked statically. Code that was inlined needs -g to be seen."""
    if not shutil.which("addr2line"):
        raise MissingTool("--run needs addr2line", "install binutils")
    samples, copy = folder / "samples", folder / "copy"
    samples.mkdir()
    compiler.run(["-O2", "-shared", "-fPIC", f"{TEMPLATES}/sampler.c", "-o", "sampler.so", "-lrt"], folder)
    variables = {"LD_PRELOAD": str(folder / "sampler.so"), "CALIB_SAMPLED": str(samples)}
    failure, output = run_in_copy(command, {}, seconds, variables, copy)
    if failure:
        raise CalibError(f"the command of --run {failure}: {output[-300:].strip()}")
    by_file: dict[str, Counter[int]] = defaultdict(Counter)
    for path in samples.glob("*.samples"):
        maps = list(_maps(path.with_suffix(".maps")))
        for place, ms in struct.iter_unpack("=2Q", path.read_bytes()):
            found = ((name, place - low + offset) for low, high, offset, name in maps if low <= place < high)
            name, offset = next(found, ("", 0))
            by_file[name][offset] += ms
    total, spent = sum(each.total() for each in by_file.values()), Counter[str]()
    for name, offsets in by_file.items():
        path, here = Path(name), Path.cwd()
        program = copy / path.relative_to(here) if path.is_relative_to(here) else path
        with suppress(OSError, ELFError):
            spent += _by_function(program, offsets)
    return {name: ms / total for name, ms in spent.items()} if total >= FEWEST_MS else {}


def _maps(path: Path) -> Iterator[tuple[int, int, int, str]]:
    for line in path.read_text(errors="surrogateescape").splitlines():
        if len(fields := line.split(None, 5)) == 6 and "x" in fields[1]:
            low, high = fields[0].split("-")
            yield int(low, 16), int(high, 16), int(fields[2], 16), fields[5]


def _by_function(program: Path, offsets: Counter[int]) -> Counter[str]:
    """A sample counts for its function, and for each that this was inlined into."""
    with program.open("rb") as file:
        loads = [each.header for each in ELFFile(file).iter_segments("PT_LOAD")]
    addresses = {
        offset - each.p_offset + each.p_vaddr: ms
        for offset, ms in offsets.items()
        for each in loads
        if 0 <= offset - each.p_offset < each.p_filesz
    }
    asked = "".join(f"{each:#x}\n" for each in addresses).encode()
    said = subprocess.run(["addr2line", "-afi", "-e", program], input=asked, capture_output=True).stdout
    spent: Counter[str] = Counter()
    for answer in f"\n{said.decode(errors='replace')}".split("\n0x")[1:]:
        address, *lines = answer.splitlines()
        spent.update({each.partition(".")[0]: addresses[int(address, 16)] for each in lines[::2]})
    return spent
