"""`calib audit` from end to end, on synthetic sets."""

import json
import subprocess
import sys

import pytest
from bs4 import BeautifulSoup

from calib.output_check.files import check_outputs
from tests.audit.synthetic import calib_audit, table, timed

ODD = "<script>$x^$\x1b[2J"


def test_it_writes_what_it_prints_and_keeps_names_as_text(tmp_path):
    made = timed(tmp_path / "made.csv", 500, 1)
    real = timed(tmp_path / "real.csv", 30, 0)
    done = calib_audit(f"{ODD}={made}", "--reference", real, "--out", tmp_path, "--repeats", 3)
    found = json.loads((tmp_path / "audit.json").read_text())
    accuracy = found["training"]["sets"][ODD]["curve"][-1]["score"]["accuracy"]["mean"]
    page = BeautifulSoup((tmp_path / "audit.html").read_text(), "html.parser")
    assert (done.exit_code, found["format"], found["sets"][ODD]["members"]) == (0, 1, 500)
    assert f"{accuracy:.1%}" in done.stdout and f"{accuracy:.1%}" in page.text
    assert "<script>$x^$\\x1b[2J" in done.stdout
    assert ODD in page.text and not page.select("script, [src], link[rel=stylesheet]")
    drawn = {each.h3.text for each in page.select("figure") if each.svg}
    assert {f"{ODD} over the reference", "Speed-up against set size", "Component 1", "x"} <= drawn
    assert [list(each.faults) for each in check_outputs([tmp_path / "audit.json"])] == [[]]


def test_without_scikit_learn_the_rest_is_reported_and_the_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    real = table(tmp_path / "real.csv", "x,label", [(1, "a"), (1, "b")])
    done = calib_audit(f"again={real}", "--reference", real, "--out", tmp_path, "--json")
    found = json.loads(done.stdout)
    assert (done.exit_code, found["sets"]["again"]["coverage"]["covered"]) == (0, 2)
    assert "simcalib[audit]" in found["training"]["not_run"]
    assert "simcalib[audit]" in (tmp_path / "audit.html").read_text()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["absent.csv"], "there is no file or folder 'absent.csv'"),
        (["real.csv"], "two sets are called 'real.csv'"),
        (["."], "holds no profiles"),
        (["a=real.csv", "--label", "lable"], "no set has a column 'lable'"),
        (["a=real.csv", "--ignore", "z*"], "no set has a column 'z*'"),
        (["a=real.csv", "--radius", "nan"], "not a number"),
        (["a=real.csv", "--cflags", "'"], "No closing quotation"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(tmp_path, monkeypatch, words, cause):
    monkeypatch.chdir(tmp_path)
    timed(tmp_path / "real.csv", 5, 0)
    done = calib_audit(*words, "--reference", "real.csv")
    assert (done.exit_code, cause in done.stderr, (tmp_path / "outputs").exists()) == (2, True, False)


def test_the_command_loads_nothing_heavy_until_it_runs():
    code = "import sys, calib.cli.audit; print(*{'scipy', 'sklearn', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "\n"
