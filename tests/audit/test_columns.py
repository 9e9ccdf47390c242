"""No column that gives the answer away is a feature. The tables are synthetic."""

import pytest

from calib.audit.settings import Settings
from calib.audit.tables import read_table
from tests.audit.synthetic import table

# A size, whether it is tiled, and its times on the CPU and the GPU.
ROWS = [(size, size % 3 // 2, 2 + size * 1.5, 20 + size % 5) for size in range(1, 25)]


def read(folder, title, cell, **chosen):
    rows = [(*row, cell(*row[2:])) for row in ROWS]
    return read_table(
        table(folder / "set.csv", f"size,tiled,time_cpu,time_gpu,{title}", rows), Settings(**chosen)
    )


@pytest.mark.parametrize(
    ("title", "cell"),
    [
        *(
            (title, lambda cpu, gpu: cpu % 7)
            for title in ("BestDevice", "penalty", "ci_gpu", "cpu_gflops", "gpu")
        ),
        ("y", lambda cpu, gpu: int(gpu < cpu)),
        ("device", lambda cpu, gpu: 1 if gpu < cpu else 2),
        ("gain", lambda cpu, gpu: round(cpu / gpu, 2)),
        ("saved", lambda cpu, gpu: cpu - gpu),
        ("cost", min),
    ],
)
def test_an_outcome_is_known_by_its_title_or_by_its_values(tmp_path, title, cell):
    points = read(tmp_path, title, cell)
    assert (list(points.features), points.columns["unused"]) == (["size", "tiled"], (title.lower(),))
    assert title.lower() in read(tmp_path, title, cell, features=("size", title)).features


@pytest.mark.parametrize("title", ["branch_targets", "result_size", "cpu_cores", "y"])
def test_a_feature_with_a_like_title_stays(tmp_path, title):
    assert title in read(tmp_path, title, lambda cpu, gpu: cpu % 7).features


def test_a_time_is_no_feature_when_others_are_chosen_as_the_timings(tmp_path):
    points = read(tmp_path, "runtime", lambda cpu, gpu: cpu % 7, timings=("time_*",))
    assert list(points.features) == ["size", "tiled"]


@pytest.mark.parametrize("title", ["outcome", "Target", "winner"])
def test_the_outcome_is_the_label(tmp_path, title):
    points = read_table(table(tmp_path / "set.csv", f"size,{title}", [(1, 0), (2, 1)]), Settings())
    assert (list(points.features), list(points.labels)) == (["size"], ["0", "1"])


def test_a_measured_outcome_or_a_target_beside_timings_is_neither_label_nor_feature(tmp_path):
    points = read_table(table(tmp_path / "set.csv", "size,outcome", [(1, 0.5), (2, 1)]), Settings())
    assert (list(points.features), set(points.labels)) == (["size"], {""})
    assert set(read(tmp_path, "target", lambda *_: "sm_80").labels) == {"cpu", "gpu"}
