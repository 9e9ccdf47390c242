"""A synthetic calibration and synthetic raw results, as they are saved, edited and copied."""

import json

import pytest

import calib
from calib.core.calibration_file import calibration_text
from calib.core.errors import BadInput
from calib.places.recorded.checksum import cksum
from calib.places.recorded.manifest import Manifest, manifest_text
from calib.places.recorded.raw import CHECKSUMS, RawResults
from tests.readers.damage import SAVED, damaged

TEXT = """{
 "format": 1,
 "target": {"name": "h\u00f4te", "kind": "cpu", "arch": "x86_64"},
 "provenance": {"probe_rate": 4},
 "parameters": {"clock": {"status": "measured", "value": 2000, "unit": "MHz", "interval": [1990, 2010]}}
}
"""


@pytest.fixture
def load(tmp_path):
    def loaded(data):
        (tmp_path / "calibration.json").write_bytes(data)
        return calib.load(tmp_path)

    return loaded


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_form_is_the_same_calibration(load, form):
    assert load(SAVED[form](TEXT)) == load(TEXT.encode())


def test_another_encoding_is_named_as_the_cause(load):
    with pytest.raises(BadInput) as refusal:
        load(TEXT.encode("latin-1"))
    assert refusal.value.remedy == "save it as UTF-8"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"value": 2000', '"value": 2001, "value": 2000', "the key 'value' is given 2 times"),
        ("1990, 2010", "2010, 1990", "'clock' runs backwards"),
        (": 4", ": NaN", "probe_rate cannot hold nan"),
        (": 4", ": [1e999]", "probe_rate cannot hold inf"),
        (": 4", ": " + "[" * 50 + "]" * 50, "nested too deeply"),
        (": 1,", ': "1",', "such as 1, but '1'"),
        (": 1,", ": 2,", "has format 2"),
    ],
)
def test_a_bad_edit_is_refused_with_its_cause(load, old, new, cause):
    with pytest.raises(BadInput, match=cause):
        load(TEXT.replace(old, new).encode())


def test_a_damaged_calibration_is_refused_or_can_be_written_again(load):
    for text in damaged(TEXT, 200):
        try:
            calibration = load(text.encode())
        except BadInput as refusal:
            assert "calibration.json" in refusal.cause
        else:
            assert json.loads(calibration_text(calibration))["provenance"] == json.loads(text)["provenance"]


def test_raw_results_whose_line_ends_were_converted_say_so(tmp_path):
    (tmp_path / "pack.json").write_text(manifest_text(Manifest("0", "synthetic.cal", "", {})))
    (tmp_path / "host").mkdir()
    (tmp_path / "host" / CHECKSUMS).write_bytes(SAVED["CRLF"](f"end {cksum(b'')}\n"))
    with pytest.raises(BadInput, match="line ends"):
        RawResults(tmp_path).verified_copy("host", tmp_path / "copy")
