"""A patch that a later run does not make again is kept. The findings are synthetic."""

from calib.offload.findings import Finding, Offload
from calib.offload.outputs import PATCH, write_offload


def write(out, function, patch):
    finding = Finding("a.c", function, 1, "patched" if patch else "does_not_pay", "synthetic")
    write_offload(
        Offload(
            dict.fromkeys(("device", "compiler", "date"), "synthetic"), (finding,), (), (), None, (), patch
        ),
        out,
    )
    return sorted(path.read_text() for path in out.glob(f"earlier-*/{PATCH}"))


def test_a_patch_is_kept_if_it_was_edited_or_its_function_is_patched_no_more(tmp_path):
    assert write(tmp_path, "f", "one") == write(tmp_path, "f", "two") == []
    (tmp_path / PATCH).write_text("mine")
    assert write(tmp_path, "f", "three") == ["mine"]
    assert write(tmp_path, "f", "") == ["mine", "three"] and not (tmp_path / PATCH).exists()
