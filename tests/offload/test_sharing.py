"""What offload writes is made to be shared."""

import shlex
from pathlib import Path

from calib.offload import steps
from calib.offload.compare.candidates import Candidate
from calib.offload.patch.swaps import swaps_for
from calib.offload.sharing import is_far, patch_folder
from tests.offload.conftest import CRC, offload, shell
from tests.telltale import TELLTALE, leaks


def accept_untested(monkeypatch):
    """Comparing and timing take long, and name nothing."""

    def compared(file, matches, machine):
        (match,) = matches
        finding = file.finding(match.function.name, "patched", "it pays")
        return [Candidate(match, finding, [(swaps_for(file, match, machine)[0], match.watched)])]

    monkeypatch.setattr(steps, "compared", compared)
    monkeypatch.setattr(steps.Decision, "make", lambda _: None)


def test_a_compilers_errors_and_a_failing_test_name_no_folder_user_or_secret(project, monkeypatch, untimed):
    accept_untested(monkeypatch)
    monkeypatch.setenv("TOKEN", "TELLTALE_token")
    monkeypatch.setenv("LOGNAME", "TELLTALE_user")
    (headers := project.parent / TELLTALE).mkdir()
    (headers / "bad.h").write_text("#error not ported by TELLTALE_user, nor for TELLTALE_token\n")
    Path("bad.c").write_text("#include <bad.h>\n")
    Path("crc.c").write_text(CRC)
    test = "KEY=TELLTALE_key env; pwd; false"
    result, record = offload("bad.c", "crc.c", "--cflags", shlex.quote(f"-I{headers}"), "--test", test)
    assert not leaks(project / "out", project.parent)
    assert "bad.h:1:2: error" in record["findings"][1]["reason"] and record["tests"]["verdict"] == "fail"
    assert project.name in result.stderr and f"{headers}/bad.h:1:2: error" in result.stderr


def test_a_file_in_a_distant_folder_is_patched_from_there(project, monkeypatch, untimed):
    accept_untested(monkeypatch)
    (source := project.parent / TELLTALE / "work" / "crc.c").parent.mkdir(parents=True)
    monkeypatch.setenv("HOME", str(project.parent / TELLTALE))
    source.write_text(CRC.replace("    return", "#ifdef BUILDER\n#endif\n    return"))
    result, record = offload(str(source), "--cflags", "-DBUILDER=TELLTALE_user")
    assert record["patch"] and not leaks(project / "out", project.parent)
    shell(result.stderr.rpartition("to use it: ")[2])
    assert "CHECK_OFFLOAD" in source.read_text()


def test_a_neighbouring_folder_is_reached_from_here(project):
    beside, distant = project.parent / "lib" / "a.c", Path("/elsewhere/b.c")
    assert patch_folder([beside, distant]) == project
    assert is_far(distant, project) and not is_far(beside, project)
