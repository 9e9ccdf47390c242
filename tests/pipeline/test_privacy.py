"""Nothing that is written to be shared names the user's folders, hosts, accounts or set-up."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from calib.backends.cpu.pack import bundle
from calib.cli import main
from calib.core.calibration_file import read_calibration
from calib.core.privacy import as_public, without_folders
from calib.core.tuning import read_tuning
from tests.telltale import TELLTALE, leaks

STORED = Path(__file__).parents[1] / "formats" / "format1"
REFERENCE = Path(__file__).parents[2] / "outputs" / "reference"
MUL = "measure mul: cycles { method latency(op = mul_i64) optional }\n"
ADD = MUL.replace("mul", "add")
GEM5_SAID = (
    "gem5 exited with status 1; its last words: gem5 executing on TELLTALE-pc, pid 7 | fatal: no memory"
)


@pytest.fixture
def private(tmp_path):
    (tmp_path / TELLTALE).mkdir()
    return tmp_path / TELLTALE


def calib(*words):
    return CliRunner().invoke(main, [*map(str, words)], catch_exceptions=False)


def build(private, text, *flags):
    (private / "spec.cal").write_text(text)
    return calib("build", private / "spec.cal", "--out", private / "out", *flags)


def result(private, target="t"):
    return json.loads((private / "out" / target / "calibration.json").read_text())


def fussy_compiler(private, *flags):
    """It refuses the benchmark of `add`, and names its own folder."""
    (path := private / "cc").write_text(
        '#!/bin/sh\ncase "$*" in\n--version) echo "clang version 17 (${0%/*}/llvm abc)"; exit ;;\n'
        '*add_i64*) echo "${0%/*}/include/a.h:3:1: error: too old" >&2; exit 1 ;;\nesac\n'
        f'exec cc "$@" {" ".join(flags)}\n'
    )
    path.chmod(0o755)
    return str(path)


def test_warnings_name_a_file_and_a_line_and_only_the_terminal_gets_the_folder(private):
    (private / "used.cal").write_text("assume l2_sise = 1 MB\n")
    (private / "out/t").mkdir(parents=True)
    (private / "out/t/tuning.json").write_text("cut short")
    built = build(private, f'use "{private}/used.cal"\ntarget t = cpu()\nassume l3_wayz = 4\nemit gem5()')
    assert (
        f"{private}/spec.cal:3:8: warning" in built.stderr and f"{private}/out/t/tuning.json" in built.stderr
    )
    warnings = "\n".join(result(private)["warnings"])
    assert all(said in warnings for said in ("spec.cal:3:8: ", "used.cal:1:8: ", "not tuned: tuning.json"))
    assert leaks(private / "out") == []


def test_a_compilers_words_keep_their_cause_and_lose_its_folder(private, monkeypatch):
    monkeypatch.setenv("CC", fussy_compiler(private))
    build(private, f"target t = cpu()\n{MUL}{ADD}", "--no-run")
    assert "a.h:3:1: error: too old" in result(private)["parameters"]["add"]["reason"]
    assert result(private)["provenance"]["compiler"] == "clang version 17 (llvm abc)"
    assert leaks(private / "out") == []


@pytest.mark.skipif(not shutil.which("objcopy"), reason="there is no objcopy")
@pytest.mark.parametrize("flag", ["-g", '"-Wl,-rpath,${0%/*}"'])
def test_a_pack_its_raw_results_and_their_conclusion_name_no_folder(private, monkeypatch, flag):
    for name in ("WAITING_S", "SHORTEST_ROUND_S"):
        monkeypatch.setattr(bundle, name, 0)
    (private / "spec.cal").write_text(spec := f"target t = cpu()\n{MUL}{ADD}")
    assert calib("pack", private / "spec.cal", "--out", private / "pack").exit_code == 0
    assert leaks(private / "pack") == []
    environment = os.environ | {"CC": "../../../cc", "PWD": ""}
    compiler = Path(fussy_compiler(private, flag))
    compiler.write_text(compiler.read_text().replace("${0%/*}", str(private)))
    subprocess.run(["make", "run"], cwd=private / "pack", env=environment, capture_output=True, check=True)
    build(private, spec, "--from", private / "pack")
    held = result(private)["parameters"]
    assert held["mul"]["stages"]["code"]["verdict"] == "pass" and "too old" in held["add"]["reason"]
    assert leaks(private / "pack/raw") == leaks(private / "out") == []


def test_what_an_earlier_version_stored_is_not_handed_on_by_a_load_or_a_comparison(private):
    old = json.loads((STORED / "calibration.json").read_text())
    old["provenance"]["place"] = {
        **dict.fromkeys(("host", "node", "partition", "subnet"), "TELLTALE"),
        **{key: ["export TELLTALE=1"] for key in ("setup", "options", "constraint")},
        **{"name": "slurm", "compiler": f"{private}/gcc-13", "container": "TELLTALE.example/team/gcc:13"},
        **{"modules": ["gcc/13", f"{private}/own"], "flags": [f"-O3 '-I{private}' -DTELLTALE"], "price": 2},
    }
    old["warnings"] = [f"{private}/old.cal:1:1: warning: nothing reads the assumed 'x'"]
    old["parameters"]["lost"] = {
        **{"status": "rejected", "value": None, "unit": "cycles", "reason": GEM5_SAID},
        "origin": f'kernel(file = "{private}/chain.cu", ops = 4) filled by the model /TELLTALE/m.gguf',
        "remedy": f"`calib brief '{private}/old.cal' lost` shows what failed",
        "stages": {
            "code": {"verdict": "fail", "reason": "wrong (the endpoint refused: TELLTALE is over quota)"}
        },
    }
    (private / "calibration.json").write_text(json.dumps(old))
    tuning = json.loads((STORED / "tuning.json").read_text())
    tuning["probes"][0]["reason"] = GEM5_SAID
    (private / "tuning.json").write_text(json.dumps(tuning))

    assert build(private, f'target t = load("{private}") {{ emit gem5() }}').exit_code == 0
    assert calib("compare", private / "calibration.json", "--out", private / "out").exit_code == 0
    assert result(private)["provenance"]["place"] == {
        **{"name": "slurm", "compiler": "gcc-13", "container": "gcc:13", "modules": ["gcc/13", "own"]},
        **{"flags": ["-O3 (withheld) (withheld)"], "price": 2},
    }
    assert "fatal: no memory" in result(private)["parameters"]["lost"]["reason"]
    assert (private / "out/t/loaded-tuning.json").is_file() and leaks(private / "out") == []


def test_a_rebuild_keeps_what_an_earlier_version_stored_out_of_what_is_published(private):
    old = json.loads((STORED / "calibration.json").read_text())
    old["provenance"]["place"] = {"name": "ssh", "setup": ["export TELLTALE=1"]}
    (private / "out/t").mkdir(parents=True)
    (private / "out/t/calibration.json").write_text(json.dumps(old))
    built = build(private, "target t = cpu()\nassume l2_size = 1 MB\nemit gem5()")
    (kept,) = (private / "out/t").glob("*earlier-*")
    assert kept.name.startswith(".") and "private settings" in built.stderr
    assert json.loads((kept / "calibration.json").read_text()) == old


def test_a_stored_file_with_nothing_private_loses_nothing():
    records = [*map(read_calibration, [*STORED.glob("calibration*.json"), REFERENCE / "zen4-vm-tuned"])]
    for record in (*records, read_tuning(STORED / "tuning.json")):
        assert as_public(record) == record


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ('File "/home/jo doe/sys.py", line 3', 'File "sys.py", line 3'),
        ("cc -I/home/jo/include -L/a/b/lib ~jo/x/a.c ../../jo/b.c", "cc -Iinclude -Llib a.c b.c"),
        ("/opt/jo/ld: cannot find /opt/jo/crt1.o", "ld: cannot find crt1.o"),
        *(
            (text, text)
            for text in (
                "lower /proc/sys/kernel/perf_event_paranoid",
                "3 GB/s of l2_size / 4 / ways, at /*0040*/ in benchmarks/harness/a.c",
                "see https://www.gem5.org/documentation/general_docs/building",
            )
        ),
    ],
)
def test_a_path_keeps_its_files_name_and_other_text_stays_whole(said, kept):
    assert without_folders(said) == kept
