"""An audit is made to be shared."""

from tests.audit.synthetic import calib_audit, table


def shared(out):
    return "".join((out / name).read_text() for name in ("audit.json", "audit.html"))


def test_no_folder_or_flag_of_a_set_of_sources_is_kept(tmp_path):
    for user in ("alice smith", "bob"):
        (folder := tmp_path / user / "kernels").mkdir(parents=True)
        (folder / "good.c").write_text("int f(void) { return 1; }")
        (folder / "bad.c").write_text('#include "own.h"')
        (folder / "odd.c").write_text("int f( {")
        (tmp_path / user / "own.h").write_text("#error no")
    done = calib_audit(
        *(tmp_path / "alice smith/kernels", "--reference", tmp_path / "bob/kernels", "--out", tmp_path),
        *("--cflags", f"-I '{tmp_path}/alice smith' -DTOKEN=hunter2", "--feature", "nodes"),
    )
    text = shared(tmp_path)
    assert done.exit_code == 0 and "own.h:1" in text and "kernels (set 2)" in text
    assert [word for word in (tmp_path.name, "alice", "smith", "bob", "hunter2") if word in text] == []


def test_rows_that_are_named_by_their_paths_keep_only_the_files_name(tmp_path):
    rows = [
        ("/home/alice/a/fft.c", 1),
        ("/home/alice/b/fft.c", 2),
        (r"C:\Users\alice\lu.c", 3),
        ("npb/cg", 4),
    ]
    path = table(tmp_path / "set.csv", "file,x", rows)
    calib_audit(f"again={path}", "--reference", path, "--out", tmp_path)
    text = shared(tmp_path)
    assert "alice" not in text and all(f'"{name}"' in text for name in ("fft.c (row 2)", "lu.c", "npb/cg"))
