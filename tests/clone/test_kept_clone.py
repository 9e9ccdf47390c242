"""Another profile's clone is kept. The clones are synthetic."""

from calib.clone.cloner import Clone
from calib.clone.outputs import write_clone
from calib.clone.tables import Match
from calib.core.profile import Profile


def test_only_the_clone_of_another_profile_is_kept(tmp_path):
    for source, ipc in ("first", 1), ("again", 1), ("other", 2):
        profile = Profile({"ipc": ipc})
        write_clone(Clone(source, "", (), profile, profile, [Match("ipc", ipc, ipc)], (), (), ()), tmp_path)
    assert [path.read_text() for path in tmp_path.glob(".earlier-*/clone.c")] == ["again"]
