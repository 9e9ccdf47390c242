import pytest
from click.testing import CliRunner

from calib.audit.sources import measure_source
from calib.backends.cpu.host import host_arch
from calib.backends.cpu.programs.timing import refuse_repeats
from calib.cli import main
from calib.core.errors import BadInput
from calib.toolchain.compiler import find_compiler
from calib.toolchain.source_file import read_source_file

PROGRAM = "/* Prüfsumme */\nint main(void) {\n    return 0;\n}\n"


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (f"\ufeff{PROGRAM}".encode("utf-16-le"), "UTF-16"),
        (f"\ufeff{PROGRAM}".encode("utf-16-be"), "UTF-16"),
        (PROGRAM.encode("utf-16-le"), "UTF-16LE"),
        (PROGRAM.encode("utf-16-be"), "UTF-16BE"),
        (PROGRAM.encode("utf-32"), "UTF-32"),
    ],
    ids=range(5),
)
def test_a_wide_encoding_is_named(tmp_path, data, name):
    (tmp_path / "a.c").write_bytes(data)
    with pytest.raises(BadInput, match=f"a.c is saved as {name},"):
        read_source_file(tmp_path / "a.c")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "latin-1"])
def test_what_a_compiler_reads_is_measured_like_plain_text(tmp_path, encoding):
    (tmp_path / "a.c").write_text(PROGRAM, encoding=encoding, newline="\r\n")
    found = measure_source(tmp_path / "a.c", find_compiler(host_arch()), [])
    assert (found["functions"], found["lines"]) == (1, 4)


@pytest.mark.parametrize("command", ["offload a.c --out out", "audit a.c --reference a.c"])
def test_each_command_that_takes_c_names_the_encoding(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.c").write_text(PROGRAM, encoding="utf-16")
    result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert result.exit_code == 2 and "a.c is saved as UTF-16" in result.stderr


def test_a_program_to_tune_on_is_read_before_anything_is_built(tmp_path):
    (tmp_path / "a.c").write_text(PROGRAM, encoding="utf-16")
    with pytest.raises(BadInput, match="saved as UTF-16"):
        refuse_repeats([], [tmp_path / "a.c"])
