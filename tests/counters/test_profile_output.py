"""`calib profile` must not write over what it was given."""

import pytest
from click.testing import CliRunner

from calib.cli.profile import command


@pytest.mark.parametrize("words", [["--read", "{}"], ["--input", "{}", "--", "cat"], ["--", "{}"]])
def test_the_profile_does_not_replace_a_file_that_is_read(tmp_path, words):
    kept = tmp_path / "kept"
    kept.write_text("precious")
    result = CliRunner().invoke(command, ["-o", str(kept), *(each.format(kept) for each in words)])
    assert "a file that is being read" in str(result.exception)
    assert kept.read_text() == "precious"
