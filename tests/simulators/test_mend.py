"""`calib mend`, on a synthetic tree that has only the shapes that the cures look for, and on a real one."""

import os
import platform
import re
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from calib.cli import main
from calib.core.progress import Progress
from calib.core.protocols.place import Workspace
from calib.places.local.process import LocalHost
from calib.simulators.gem5.running import systems

ISA = "src/arch/x86/isa"
TREE = {
    "src/base/version.cc": 'const char *gem5Version = "24.0.9.9";\n',
    f"{ISA}/microops/fpop.isa": "    class Movfp(Fp2Op):\n        pass\n",
    f"{ISA}/microops/mediaop.isa": "def template MediaOpDeclare {{\n    %(constructor)s;\n}};\n",
    f"{ISA}/microops/regop.isa": (
        "def template MicroRegOpDeclare {{\n    %(constructor)s;\n}};\n"
        "def template Another {{\n    %(constructor)s;\n}};\n"
        "    class Mul1s(Base):\n        ProdHi = 1; ProdLow = 2; use(ProdHi, ProdLow)\n"
        "    class Mov(Base):\n        use(ProdHi)"
    ),
    f"{ISA}/insts/simd128/floating_point/data_transfer/move.py": (
        "movfp xmm1, xmm2, dataSize=8\nmovfp xmm1, xmm2, dataSize=4\n"
    ),
    f"{ISA}/insts/general_purpose/rotate_and_shift/shift.py": (
        "def macroop SAL_R_I { flags=(A,B) };\ndef macroop SAL_R_R { flags=(C) };\n"
        "def macroop SHR_1_R { flags=(D) };\n"
    ),
    f"{ISA}/insts/general_purpose/data_transfer/conditional_move.py": (
        "mov reg, reg, reg, flags=(no,)\nmov reg, reg, other, flags=(yes,)\n"
    ),
}


@pytest.fixture
def tree(tmp_path):
    for path, text in TREE.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    return tmp_path


def mend(tree):
    return CliRunner().invoke(main, ["mend", str(tree)], catch_exceptions=False)


def apply(tree, patch, *flags):
    subprocess.run(["git", "apply", *flags], input=patch, text=True, cwd=tree, check=True)


def test_it_changes_no_file_and_its_patch_edits_only_what_each_cure_names(tree):
    result = mend(tree)
    assert result.exit_code == 0 and result.stderr.count("cures: ") == 6
    assert {path: (tree / path).read_text() for path in TREE} == TREE
    apply(tree, result.stdout)
    text = "".join((tree / path).read_text() for path in TREE)
    for wanted in (
        "copyfp xmm1, xmm2, dataSize=8\nmovfp xmm1, xmm2, dataSize=4",
        "ProdHi = 1; ProdLow = 2; use((uint64_t)hi, (uint64_t)low)",
        "class Mov(Base):\n        use(ProdHi)",
        "def template Another {{\n    %(constructor)s;\n}};",
        "SAL_R_R { flags=(C) }",
        "select reg, reg, other, flags=(yes,)",
    ):
        assert wanted in text


def test_a_mended_tree_has_nothing_to_mend(tree):
    apply(tree, mend(tree).stdout)
    result = mend(tree)
    assert (result.exit_code, result.stdout) == (0, "") and "nothing to mend" in result.stderr


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("src/base/version.cc", None, "is not a gem5 tree"),
        ("src/base/version.cc", 'gem5Version = "21.2.0.0"', "is gem5 21.2.0.0"),
        (f"{ISA}/microops/mediaop.isa", "rewritten", "mediaop.isa is not as calib knows it"),
        (f"{ISA}/microops/regop.isa", None, "regop.isa: No such file"),
    ],
)
def test_a_tree_that_it_does_not_recognise_gets_no_patch(tree, path, text, cause):
    (tree / path).unlink()
    if text:
        (tree / path).write_text(text)
    result = mend(tree)
    assert (result.exit_code, result.stdout) == (2, "") and cause in result.stderr


@pytest.mark.skipif(not os.environ.get("CALIB_GEM5_TREE"), reason="set CALIB_GEM5_TREE to an unmended gem5")
def test_the_patch_applies_to_a_real_tree():
    tree = Path(os.environ["CALIB_GEM5_TREE"])
    result = mend(tree)
    assert result.stderr.count("cures: ") >= 5
    apply(tree, result.stdout, "--check")


@pytest.mark.skipif(
    not os.environ.get("CALIB_GEM5") or platform.machine() != "x86_64", reason="needs x86 gem5"
)
def test_gem5_mended_or_not_computes_what_the_hardware_does(tmp_path):
    source, binary = Path(__file__).with_name("mended_instructions.c"), tmp_path / "program"
    subprocess.run(["cc", "-O1", "-static", source, "-o", binary], check=True)
    gem5 = systems(None, "x86_64", Workspace(tmp_path, Progress(), LocalHost()))
    run = gem5.program_run(
        gem5.read_script(gem5.STOCK), binary.read_bytes(), (), lambda folder, printed: printed
    )
    simulated = re.findall(r"sum \d+ \w+", gem5.runner.run(run))
    assert simulated == subprocess.check_output([binary], text=True).splitlines()
