"""Measuring synthetic C files."""

from pathlib import Path

import pytest

from calib.audit.sets import read_sets
from calib.audit.settings import Settings
from calib.core.errors import BadInput
from tests.audit.synthetic import audited, calib_audit, profile

GNU = Path(__file__).with_name("gnu.c")
SMALL = "int f(void) {\n\n  return 1 + 2;\n}\n"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "small.c").write_text(SMALL)
    return tmp_path


def test_headers_and_comments_add_nothing_to_the_tree(folder):
    (folder / "dressed.c").write_text("#include <stdlib.h>\n/* other words */\n" + SMALL)
    found = audited(folder / "small.c", f"both={folder}").sets["both"]
    # FuncDef, Decl, FuncDecl, ParamList, Typename, two TypeDecl and IdentifierType, and five in the body.
    assert found.files["small"] == {"bytes": len(SMALL), "lines": 3, "nodes": 14, "depth": 7}
    assert (found.files["dressed"]["nodes"], found.files["dressed"]["lines"], found.duplicates) == (14, 5, 1)


def test_depth_follows_nesting(folder):
    (folder / "deep.c").write_text("int f(void) { return " + "!" * 20 + "1; }")
    assert audited(folder / "small.c", folder / "deep.c").sets["deep"].sizes["depth"].most == 24


def test_gnu_extensions_parse_and_are_counted(folder):
    (folder / "alike.c").write_text('void f(void) { asm(""); } void g(void) { while (1) __asm__("nop"); }')
    sets = read_sets(str(GNU), [str(folder / "alike.c"), str(folder / "small.c")], Settings())
    for feature in ("functions", "loops", "assembly"):
        gnu, alike, small = (points.features[feature][0] for points in sets.values())
        assert gnu == alike != small, feature


def test_a_file_that_cannot_be_measured_is_listed_with_its_reason(folder):
    (folder / "broken.c").write_text("#include <stddef.h>\n\nint f(void) { return 1 1; }")
    (folder / "needy.c").write_text('#include "absent.h"\n')
    (folder / "empty.c").write_text("/* nothing */\n")
    found = audited(folder / "small.c", f"all={folder}").sets["all"]
    reasons = {each.name: each.reason for each in found.left_out}
    assert found.members == 1
    assert (
        "broken.c:3" in reasons["broken"] and "absent.h" in reasons["needy"] and "no code" in reasons["empty"]
    )


def test_flags_reach_the_preprocessor(folder):
    (folder / "chosen.c").write_text(f"#ifdef WANTED\n{SMALL}#endif\n")
    assert (
        audited(folder / "small.c", folder / "chosen.c", cpp_flags=("-DWANTED",)).sets["chosen"].members == 1
    )
    with pytest.raises(BadInput, match="no code of its own"):
        audited(folder / "small.c", folder / "chosen.c")


def test_a_folder_of_both_kinds_needs_a_choice(folder):
    profile(folder / "small.json", ipc=1)
    with pytest.raises(BadInput, match="both profiles and C files"):
        audited(folder, f"again={folder}")
    assert audited(folder, f"again={folder}", take="profiles").features == ("ipc",)


def test_no_compiler_is_a_missing_tool(folder, monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler")
    assert calib_audit(GNU, "--reference", folder, "--out", folder).exit_code == 3
