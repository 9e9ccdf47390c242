"""Coverage and conflicts, on synthetic points whose answers can be worked out by hand."""

import math

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from calib.audit.neighbours import nearest
from calib.core.errors import BadInput
from tests.audit.synthetic import audited, profile, table


@pytest.fixture
def square(tmp_path):
    """Its standard deviations are 1 and 100."""
    corners = [("a", -1, -100), ("b", -1, 100), ("c", 1, -100), ("d", 1, 100)]
    return table(tmp_path / "square.csv", "name,x,y", corners)


def test_distances_are_in_the_references_standard_deviations(tmp_path, square):
    left = table(tmp_path / "left.csv", "y,name,x", [(-100, "p", -1), (-100, "q", -1), (150, "r", -1)])
    right = table(tmp_path / "right.csv", "name,x,y", [("s", 1, 100)])
    audit = audited(square, left, right)
    found = audit.sets["left"].coverage
    assert [each.member for each in found.nearest] == ["p", "r", "p", "r"]
    distances = [math.sqrt(each / 2) for each in (0, 0.25, 4, 4.25)]
    assert [each.distance for each in found.nearest] == pytest.approx(distances)
    assert (found.covered, found.copies_of_reference, audit.sets["left"].duplicates) == (2, 2, 1)
    assert found.distance_to_reference.most == pytest.approx(distances[1])
    assert (audit.uncovered.count, [each.reference for each in audit.uncovered.farthest]) == (1, ["c"])
    assert audited(square, left).sets["left"].coverage == found
    assert audited(square, left, radius=0.3).sets["left"].coverage.covered == 1


@pytest.mark.parametrize("features", [2, 12])
def test_the_search_finds_the_true_nearest_member(features):
    random = np.random.default_rng(0)
    queries, members = random.normal(size=(300, features)), random.normal(size=(2500, features))
    found, distances = nearest(queries, members)
    assert (found == cdist(queries, members).argmin(axis=1)).all()
    assert distances == pytest.approx(cdist(queries, members).min(axis=1) / math.sqrt(features))


def test_points_on_a_line_have_one_component(tmp_path):
    line = table(tmp_path / "line.csv", "x,y", [(at, -30 * at) for at in range(5)])
    (component,) = audited(line, f"again={line}").components
    assert component.share_of_variance == pytest.approx(1)
    assert component.loadings == pytest.approx({"x": 0.5**0.5, "y": -(0.5**0.5)})


def test_a_member_that_lacks_a_feature_covers_nothing(tmp_path):
    reference = table(tmp_path / "reference.csv", "x,y", [(0, 0), (1, 1)])
    gappy = table(tmp_path / "gappy.csv", "name,x,y", [("gap", 0, ""), ("p", 9, 9), ("q", 8, 8)])
    found = audited(reference, gappy).sets["gappy"]
    assert (found.members, found.coverage.covered) == (2, 0)
    assert [(each.name, each.reason) for each in found.left_out] == [("gap", "it lacks y")]


def test_profiles_are_compared_on_the_metrics_that_all_sets_have(tmp_path):
    for name, misses in (("one", 0), ("two", math.e**2 - 1)):
        profile(tmp_path / f"real/{name}.json", l1d_mpki=misses, btb_mpki=misses)
    profile(tmp_path / "clones/near.json", l1d_mpki=math.e**3 - 1, btb_mpki=None)
    (tmp_path / "clones/other.json").write_text("[]")
    audit = audited(tmp_path / "real", tmp_path / "clones")
    assert (audit.features, [each.name for each in audit.unused_features]) == (("l1d_mpki",), ["btb_mpki"])
    pairs = {(each.reference, each.member): each.distance for each in audit.sets["clones"].coverage.nearest}
    assert pairs == pytest.approx({("one", "near"): 3, ("two", "near"): 1})
    assert "not a profile" in audit.sets["clones"].left_out[0].reason


def test_a_feature_that_is_flat_in_the_reference_still_tells_sets_apart(tmp_path):
    reference = table(tmp_path / "reference.csv", "x,same", [(0.1, 5)])
    audit = audited(reference, table(tmp_path / "far.csv", "x,same", [(7, 5)]))
    assert (audit.features, audit.sets["far"].coverage.distance.most) == (("x",), pytest.approx(2))


def test_sets_with_nothing_in_common_are_refused(tmp_path, square):
    with pytest.raises(BadInput, match="no numeric feature in common"):
        audited(square, table(tmp_path / "other.csv", "z,w", [(1, 2)]))


def test_equal_features_with_different_labels_are_found_within_and_across_sets(tmp_path):
    reference = table(
        tmp_path / "reference.csv", "x,label", [(0, "a"), (-0.0, "a"), (0, "b"), (1, "a"), (1, "")]
    )
    audit = audited(reference, table(tmp_path / "made.csv", "x,label", [(1, "b"), (2, "b"), (2, "b")]))
    own = audit.sets["reference"].conflicts
    assert (own.places, own.points, own.best_accuracy) == (1, 3, 0.75)
    assert audit.sets["made"].conflicts.places == 0
    claims = [(each.set, each.label) for each in audit.conflicts.largest[1].claims]
    assert (audit.conflicts.places, claims) == (2, [("reference", "a"), ("made", "b")])
