"""Compiles and runs benchmarks for any architecture: natively, or with a cross compiler and qemu-user."""

import shutil
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from calib.backends.cpu.binaries import LocalBinaries
from calib.backends.cpu.host import describe_absent, describe_host, host_arch
from calib.core.errors import MissingTool
from calib.core.samples import parse_visit
from calib.isas.disassemble import disassemble
from calib.toolchain.compiler import find_compiler

# What qemu-user emulates of the features that isa/ asks for.
EMULATED = {"x86_64": {"avx", "avx2", "fma", "sse4_1", "popcnt"}, "aarch64": {"sve"}, "riscv64": {"v", "zbb"}}
QEMU_CPUS = {
    "x86_64": "max",
    "aarch64": "max,sve-default-vector-length=32",
    "riscv64": "rv64,v=true,vlen=256,vext_spec=v1.0",
}
PREAMBLES = {
    "x86_64": ".intel_syntax noprefix",
    "aarch64": ".arch armv8.2-a+sve",
    "riscv64": ".option arch, +v, +zba, +zbb",
}


@cache
def compiler_for(arch):
    try:
        return find_compiler(arch)
    except MissingTool as missing:
        pytest.skip(missing.cause)


def assembled(arch, text, claimed=()):
    """The records of some assembly, on a machine with vectors of 32 bytes."""
    with TemporaryDirectory() as folder:
        Path(folder, "f.s").write_text(f"{PREAMBLES[arch]}\nf:\n{text}\n.size f, . - f\n")
        compiler_for(arch).run(["-c", "f.s"], Path(folder))
        return disassemble(Path(folder, "f.o"), arch, ["f"], 32, claimed)["f"].instructions


def binaries_for(arch, folder, machine=None, compiler=None):
    return LocalBinaries(folder, machine or describe_absent(arch), compiler or compiler_for(arch))


def built(binaries, benchmark):
    binaries.build([benchmark])
    return binaries.built[benchmark.name]


def runnable_machine(arch):
    if arch == host_arch():
        return describe_host()
    from tests.synthetic import machine

    return machine(arch, features=frozenset(EMULATED[arch]))


def launcher(arch, cpu=""):
    if arch == host_arch() and not cpu:
        return []
    if not shutil.which(f"qemu-{arch}"):
        pytest.skip(f"qemu-{arch} is not installed")
    return [f"qemu-{arch}", "-L", f"/usr/{arch}-linux-gnu", "-cpu", cpu or QEMU_CPUS[arch]]


def run(arch, binary, *arguments, cpu=""):
    command = [*launcher(arch, cpu), binary, "--samples", "1", *map(str, arguments)]
    return parse_visit(
        subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    )
