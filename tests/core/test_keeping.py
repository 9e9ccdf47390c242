"""What calib cannot make again is kept, and it says where."""

import errno
import os
import shutil
import signal
import subprocess
import sys
from itertools import count

import pytest

from calib.core.errors import BadInput
from calib.core.keeping import LEDGER, Results, write_measurement, write_outputs

LOST = Results("record", "holds a value", ["raw"])


def tree(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def copies(folder):
    return [tree(each) for each in sorted(folder.glob("earlier-*"))]


def test_its_own_files_are_replaced_and_removed_in_silence_wherever_the_folder_has_been(tmp_path, capsys):
    write_outputs(tmp_path / "a", {"x": "1", "y": "1"})
    write_outputs(tmp_path / "a", {"of another command": "1"})
    moved = shutil.copytree(tmp_path / "a", tmp_path / "b", copy_function=shutil.copyfile)
    write_outputs(moved, {"x": "2"}, remove=["y"])
    assert (set(tree(moved)), capsys.readouterr().err) == ({"x", "of another command", LEDGER}, "")


@pytest.mark.parametrize(("texts", "remove"), [({"d/x": "one"}, ()), ({"d/x": "two"}, ()), ({}, ["d/x"])])
def test_an_edit_is_kept_though_its_size_and_date_are_unchanged(tmp_path, capsys, texts, remove):
    write_outputs(tmp_path, {"d/x": "one"})
    date = (tmp_path / "d/x").stat().st_mtime_ns
    (tmp_path / "d/x").write_text("own")
    os.utime(tmp_path / "d/x", ns=(date, date))
    write_outputs(tmp_path, texts, remove=remove)
    (kept,) = tmp_path.glob("earlier-*/d/x")
    assert (kept.read_text(), tree(tmp_path).get("d/x")) == ("own", texts.get("d/x"))
    assert f"was edited; it is kept as {kept}" in capsys.readouterr().err


@pytest.mark.parametrize("ledger", [None, "<<<<<<< HEAD", '{"format": 2, "files": {}}', '{"format": 1}'])
def test_with_no_ledger_to_go_by_what_changes_is_kept_once(tmp_path, ledger):
    write_outputs(tmp_path, {"same": "1", "other": "1"})
    (tmp_path / LEDGER).write_text(ledger) if ledger else (tmp_path / LEDGER).unlink()
    for text in "23":
        write_outputs(tmp_path, {"same": "1", "other": text})
    assert copies(tmp_path) == [{"other": "1"}]


def test_a_copy_serves_again_unless_it_has_been_edited_itself(tmp_path):
    def edit_and_write():
        (tmp_path / "x").write_text("mine")
        write_outputs(tmp_path, {"x": "1"})

    edit_and_write()
    edit_and_write()
    (kept,) = tmp_path.glob("earlier-*/x")
    kept.write_text("mine, and more")
    edit_and_write()
    assert copies(tmp_path) == [{"x": "mine, and more"}, {"x": "mine"}]


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
def test_what_is_no_plain_file_is_refused_before_anything_is_written(tmp_path, make):
    make(tmp_path / "y")
    with pytest.raises(BadInput, match="not a plain file"):
        write_outputs(tmp_path, {"x": "1", "y": "1"})
    with pytest.raises(BadInput, match="not a plain file"):
        write_measurement(tmp_path / "y", "1")
    assert os.listdir(tmp_path) == ["y"]  # noqa: PTH208


def test_a_disk_too_full_for_the_copy_leaves_everything_as_it_was(tmp_path, monkeypatch):
    write_outputs(tmp_path, {"record": "1", "raw/a": "1"})
    before = tree(tmp_path)

    def fill_up(source, copy):
        copy.write_text("")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(shutil, "copyfile", fill_up)
    with pytest.raises(OSError, match="cannot keep a copy"):
        write_outputs(tmp_path, {"record": "2", "raw/a": "2"}, LOST)
    assert tree(tmp_path) == before


KILLED = """
import os, signal, sys
from pathlib import Path
from calib.core.keeping import Results, write_outputs

def kill_in_turn(event, arguments, steps=[int(sys.argv[2])]):
    if event in ("os.rename", "os.remove", "shutil.copyfile"):
        steps[0] -= 1
        if steps[0] < 0:
            os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(kill_in_turn)
texts = {"record": "2", "raw/a": "2", "raw/new": "2"}
write_outputs(Path(sys.argv[1]), texts, Results("record", "is dear", ["raw"]), ["raw/b"])
"""


def test_a_kill_at_any_step_leaves_one_whole_copy_after_the_next_run(tmp_path):
    first = {"record": "1", "raw/a": "1", "raw/b": "1"}
    for step in count():
        write_outputs(folder := tmp_path / str(step), first)
        ran = subprocess.run([sys.executable, "-c", KILLED, folder, str(step)], capture_output=True)
        write_outputs(folder, {"record": "2", "raw/a": "2", "raw/new": "2"}, LOST, ["raw/b"])
        assert copies(folder) == [first], step
        if ran.returncode != -signal.SIGKILL:
            break
    assert ran.returncode == 0 and step > 5
