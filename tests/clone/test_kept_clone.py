"""Another profile's clone is kept. The clones are synthetic, and have no report."""

from types import SimpleNamespace

from calib.clone import outputs
from calib.core.profile import Profile


def test_only_the_clone_of_another_profile_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(outputs, "template_in", lambda *_: SimpleNamespace(render=lambda **_: ""))
    for source, ipc in ("first", 1), ("again", 1), ("other", 2):
        profile, empty = Profile({"ipc": ipc}), dict.fromkeys(("log", "steps", "nearest", "notes"), ())
        clone = SimpleNamespace(source=source, makefile="", original=profile, got=profile, **empty)
        row = SimpleNamespace(name="ipc", original=ipc, clone=ipc, error=0, matched=True, verdict="pass")
        outputs.write_clone(clone, [row], tmp_path)
    assert [path.read_text() for path in tmp_path.glob(".earlier-*/clone.c")] == ["again"]
