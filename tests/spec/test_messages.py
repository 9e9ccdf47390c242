"""Each messages/NAME.cal prints messages/NAME.txt. CALIB_UPDATE_GOLDEN=1 writes the .txt files anew."""

import os
from pathlib import Path

import pytest

SPECS = sorted(Path(__file__).with_name("messages").glob("*.cal"))


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.stem)
def test_a_faulty_spec_gets_exactly_its_messages(specs, spec):
    printed = specs.messages(spec.read_bytes()) + "\n"
    if os.environ.get("CALIB_UPDATE_GOLDEN"):
        spec.with_suffix(".txt").write_text(printed)
    assert printed == spec.with_suffix(".txt").read_text()
