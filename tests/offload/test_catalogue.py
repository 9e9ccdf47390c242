"""Each implementation against its reference, and each reference against values from elsewhere."""

import hashlib
import re
import shutil
import zlib
from dataclasses import replace
from itertools import product

import pytest

from calib.backends.cpu.host import describe_host, host_arch
from calib.offload.builder import Builder, Call
from calib.offload.c_file import CFile
from calib.offload.catalogue.entries import entries
from calib.offload.driver import Batch
from calib.offload.find.binding import bindings
from calib.offload.find.cases import Cases
from calib.offload.patch.place import place_of
from calib.offload.patch.swaps import Swap, patched
from calib.offload.project import Source
from calib.toolchain.compiler import Compiler
from tests.offload.conftest import SAMPLES, compiler_for, needs

BOTH = (False, True)
SIGNS = [{"a_signed": a, "b_signed": b} for a, b in product(BOTH, BOTH)]
SEEDED = "uint32_t @(uint32_t crc, const void *data, size_t size)"
BLOCK = "void @(uint8_t *out, const uint8_t *in, const uint8_t *keys)"
SHAPES = [
    ("crc32c", SEEDED, [{}]),
    ("crc32", SEEDED, [{}, {"polynomial": 0x04C11DB7, "reflected": False}]),
    ("sha256", "void @(uint8_t *digest, const uint8_t *data, size_t size)", [{"whole": True}]),
    ("sha256", "void @(uint32_t *state, const uint32_t *data, size_t blocks)", [{"native": True}]),
    (
        "aes",
        BLOCK,
        [
            *(
                {"step": step, "rounds": 10, "native": False}
                for step in ("encrypt", "decrypt", "decrypt_prepared")
            ),
            {"step": "decrypt", "rounds": 14, "native": True},
            *({"step": step} for step in ("round", "last_round")),
        ],
    ),
    ("popcount_word", "int @(long word)", [{}]),
    ("popcount", "size_t @(const void *data, int size)", [{}]),
    ("dot", "int64_t @(const void *a, const void *b, size_t count)", SIGNS),
    (
        "matmul",
        "void @(const void *a, const void *b, int32_t *c, int m, int n, int k)",
        [{**each, "transposed": at % 2 == 1, "adds": at > 1} for at, each in enumerate(SIGNS)],
    ),
    ("copy", "void *@(void *to, const void *from, size_t size)", [{}]),
    ("fill", "void @(char *to, int byte, size_t size)", [{}]),
]
HEAD = "#include <stddef.h>\n#include <stdint.h>\n"
STRICT = "-std=c89 -pedantic -Werror -Wall -Wextra -Wconversion -Wshadow -Wcast-qual -Wcast-align -Wundef"
EMULATED = {
    "x86_64": {"ssse3", "sse4_1", "sse4_2", "popcnt", "aes", "pclmulqdq", "avx2", "erms"},
    "aarch64": {"aes", "pmull", "sha2", "crc32", "asimddp"},
}


class Patched:
    """A function for each shape and implementation. It traps unless the new code takes the call."""

    def __init__(self, folder, compiler, chosen, launcher=(), flags=()):
        self.builder = Builder(folder, compiler, launcher)
        self.source = Source("all.c", folder / "all.c", "", flags)
        wanted = [
            (entries()[name], declared, options, implementation)
            for name, declared, variants in SHAPES
            for options in variants
            for implementation in filter(chosen, entries()[name].implementations)
        ]
        text = HEAD + "".join(
            f"{each[1].replace('@', f'f{at}')}\n{{\n    __builtin_trap();\n}}\n"
            for at, each in enumerate(wanted)
        )
        file = CFile(replace(self.source, text=text, flags=()), [], self.builder)
        self.swaps, self.references = [], HEAD
        for at, (entry, declared, options, implementation) in enumerate(wanted):
            guesses = bindings(function := file.functions[f"f{at}"], entry)
            binding = next(
                e
                for e in guesses
                if all(e.options.get(k, k in entry.options and v) == v for k, v in options.items())
            )
            binding = replace(binding, options={**binding.options, **options})
            self.swaps.append(Swap(binding, implementation, place_of([function], file.macros), function.name))
            self.references += entry.reference_code(f"r{at}", binding.options)
            self.references += (
                f"{declared.replace('@', f'f{at}')} {{ {' '.join(binding.statements(f'r{at}'))} }}\n"
            )
        self.text = patched(text, self.swaps)
        self.calls = [Call(each.binding.function, each.binding.signature) for each in self.swaps]

    def library(self, text):
        return self.builder.library(self.source, text, "optimised", self.calls)

    def differences(self, text):
        batches = {}
        for at, swap in enumerate(self.swaps):
            cases = Cases(swap.binding)
            lengths = [
                each
                for size in (*range(1, 20), 63, 64, 65, 130, 300, 1100)
                for each in cases.with_length(size, 9000)
            ]
            chosen = [cases.make(each) for each in (*lengths, 1, 19, 35)]
            chosen += [
                cases.make(each, fill)
                for each in cases.with_length(70_001, 99_000)
                for fill in (b"", b"\xff", b"\x80")
            ]
            batches[at] = Batch(f"f{at}", chosen[: 60 if swap.implementation.name == "amx" else None])
        ours, theirs = (self.library(each).run(batches).values() for each in (text, self.references))
        assert not any(each.failure for each in theirs) and len(ours) > 4
        return [
            (swap.binding.entry.name, swap.implementation.name, swap.binding.options, got.failure)
            for swap, got, wanted in zip(self.swaps, ours, theirs, strict=True)
            if got.words.tolist() != wanted.words.tolist()
        ]


@pytest.mark.parametrize("arch", EMULATED)
def test_every_implementation_that_can_run_agrees_with_its_reference(tmp_path, arch):
    machine, launcher = describe_host(), []
    if arch != machine.arch:
        machine = replace(machine, arch=arch, features=frozenset(EMULATED[arch]))
        launcher = [
            shutil.which(f"qemu-{arch}") or pytest.skip("no qemu"),
            "-L",
            f"/usr/{arch}-linux-gnu",
            "-cpu",
            "max",
        ]
    made = Patched(tmp_path, compiler_for(arch), lambda each: each.runs_on(machine), launcher)
    assert made.differences(made.text) == []


@pytest.mark.skipif(not describe_host().features >= {"avx2", "pclmulqdq"}, reason="the stand-ins need AVX2")
def test_those_that_few_machines_can_run_agree_too_with_stand_ins_for_their_instructions(tmp_path):
    flags = ("-O1", "-fno-strict-aliasing", "-include", str(SAMPLES / "stand_ins.h"))
    chosen = ("vpclmul512", "vpopcntq", "avx_vnni", "avx512_vnni", "amx")
    assert {
        e.name for entry in entries().values() for e in entry.implementations if e.has_run == "never"
    } <= {*chosen}
    made = Patched(tmp_path, compiler_for("x86_64"), lambda each: each.name in chosen, flags=flags)
    assert made.differences(re.sub(r"known = 1 \+ \w+\(\)", "known = 2", made.text)) == []


@pytest.mark.parametrize("arch", EMULATED)
@pytest.mark.parametrize("family", ["gcc", pytest.param("clang", marks=needs("clang"))])
def test_every_patch_is_c89_without_a_warning(tmp_path, arch, family):
    compiler = compiler_for(arch)
    if family == "clang":
        compiler = Compiler((shutil.which("clang"), f"--target={arch}-linux-gnu"), "clang")
    made = Patched(tmp_path, compiler, lambda each: each.arch == arch)
    (tmp_path / "all.c").write_text(made.text)
    compiler.run([*STRICT.split(), "-c", "all.c"], tmp_path)
    assert (tmp_path / "all.o").stat().st_size > 20_000


def test_the_references_give_the_published_values(tmp_path):
    made = Patched(tmp_path, compiler_for(host_arch()), lambda each: each.arch == "aarch64")
    library = made.library(made.references)

    def answer(name, lengths, contents, **options):
        binding = next(
            e.binding
            for e in made.swaps
            if e.binding.entry.name == name and options.items() <= e.binding.options.items()
        )
        return library.outcome(binding.function, Cases(binding).make(lengths, contents, 0))

    # The check values are those of the CRC RevEng catalogue: CRC-32/ISCSI and CRC-32/BZIP2.
    assert answer("crc32c", 9, b"123456789")[0] == 0xE3069283
    assert answer("crc32", 9, b"123456789", reflected=False)[0] == 0xFC891918
    assert answer("crc32", 9, b"123456789")[0] == zlib.crc32(b"123456789")
    for size in (0, 55, 56, 200):
        assert answer("sha256", size, b"a", whole=True)[1][0] == hashlib.sha256(b"a" * size).digest()
    # The first round of FIPS 197's example, in its appendix B.
    start, key = (
        bytes.fromhex(e) for e in ("193de3bea0f4e22b9ac68d2ae9f84808", "a0fafe1788542cb123a339392a6c7605")
    )
    assert (
        answer("aes", 0, {"in": start, "keys": key}, step="round")[1][0].hex()
        == "a49c7ff2689f352b6b5bea43026a5049"
    )
