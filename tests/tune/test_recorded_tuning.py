"""The reference tuning is of a real gem5. It must still open, and give the system that was simulated."""

import re
from pathlib import Path

from click.testing import CliRunner

from calib.cli import main

REFERENCE = Path(__file__).parents[2] / "outputs/reference/zen4-vm-tuned"


def options(script):
    classes = script.read_text().partition("\ndef make_core")[0]
    return re.findall(r'^ +("?\w+"?(?: =|:) .*?)  # ', classes, re.MULTILINE)


def test_the_reference_tuning_is_valid():
    result = CliRunner().invoke(main, ["validate", str(REFERENCE)])
    assert result.exit_code == 0 and "tuning.json: ok" in result.stdout


def test_a_build_from_it_gives_the_tuned_system_with_no_simulator(tmp_path):
    spec = tmp_path / "saved.cal"
    spec.write_text(f'target saved = load("{REFERENCE}") {{ emit gem5() }}')
    assert CliRunner().invoke(main, ["build", str(spec), "--out", str(tmp_path)]).exit_code == 0
    emitted = options(tmp_path / "saved/gem5/system.py")
    assert emitted == options(REFERENCE / "gem5/system.py")
    assert {"decodeWidth = 12", '_branchPred = "TAGE_SC_L_64KB"'} <= set(emitted)
