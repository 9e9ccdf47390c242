"""Reading synthetic CSV files."""

import numpy as np
import pytest

from calib.audit.settings import Settings
from calib.audit.tables import read_table
from calib.core.errors import BadInput

CLEAN = "name,mem size,ratio,time_cpu,time_gpu\ncafé,1200,0.5,1.5,3\nfft,30,1.25,4,2\n"
GERMAN = "name;mem size;ratio;time_cpu;time_gpu\ncafé;1.200;0,5;1,5;3\nfft;30;1,25;4;2\n"


@pytest.fixture
def read(tmp_path):
    def reading(text, encoding="utf-8", **chosen):
        (tmp_path / "set.csv").write_bytes(text.encode(encoding))
        return read_table(tmp_path / "set.csv", Settings(**chosen))

    return reading


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (GERMAN, "cp1252"),
        (
            "sep=;\nResults, in March;;;;\nExported;2024;;;\n;;;;\n" + GERMAN.replace("\n", "\r\n\r\n"),
            "utf-8-sig",
        ),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (CLEAN.replace("café", ",B,,ms,ms\ncafé") + "Measured on a quiet day\n", "utf-8"),
        ("One, two, three, four, five, six\n" + CLEAN.replace("mem size", "MEM_SIZE"), "utf-8"),
        (CLEAN.replace("1200", '"1,200"').replace("0.5", "50%") + "Total,1230,1.75,5.5,5\n", "utf-8"),
        (CLEAN.replace("fft", CLEAN.split("\n")[0] + "\nfft"), "utf-8"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text, encoding):
    points = read(text, encoding)
    features = {name: list(each) for name, each in points.features.items()}
    assert features == {"mem_size": [1200, 30], "ratio": [0.5, 1.25]}
    assert list(points.members) == ["café", "fft"]
    assert list(points.labels) == ["cpu", "gpu"]
    assert list(points.timings["cpu"]) == [1.5, 4]


def test_commas_in_the_titles_do_not_hide_the_semicolons(read):
    points = read("size, in bytes;loops, all\n1,5;2\n3;4,5\n")
    assert [list(each) for each in points.features.values()] == [[1.5, 3], [2, 4.5]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a;b\n1.234;5\n", r"set.csv:2: '1.234' may have a fraction"),
        ("a,b\n1,2\n3,oops\n4,5\n", r"set.csv:3: 'oops' in the column 'b'"),
        ("a,b\n1,2\n3,1e999\n", r"set.csv:3: '1e999'"),
        ("a;b\n1,5;2\n2.5;3\n", r"set.csv:3: '2.5'"),
        ("a,A\n1,2\n", "2 columns called 'a'"),
        ("fft,1,2\nlu,3,4\n", "no header row"),
        ("", "no header row"),
        ("a,time_cpu,time_gpu\n1,0,2\n", "set.csv:2: the time in the column 'time_cpu'"),
        ("a,cpu_ms,gpu_us\n1,1,2\n", "differ in unit"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(read, text, cause):
    with pytest.raises(BadInput, match=cause):
        read(text)


def test_the_user_settles_a_doubtful_decimal_mark(read):
    assert [read("a;b\n1.234;5\n", decimal=mark).features["a"][0] for mark in ".,"] == [1.234, 1234]


def test_an_empty_cell_is_not_zero(read):
    assert np.isnan(read("a,b\n1,\n2,N/A\n3,0\n").features["b"]).tolist() == [True, True, False]


def test_columns_that_give_the_answer_away_are_no_features(read):
    points = read(",id,x,runtime,speedup,oracle,runtime_cpu,runtime_gpu\n0,7,1,2,2,GPU,4,2\n")
    assert (list(points.features), list(points.timings)) == (["x"], ["cpu", "gpu"])
    assert list(points.labels) == ["gpu"]


def test_a_tie_or_a_missing_time_gives_no_label(read):
    assert list(read("x,a,b\n1,2,2\n2,,1\n3,2,1\n", timings=("a", "b")).labels) == ["", "", "b"]


def test_a_label_that_is_not_the_fastest_choice_is_kept_and_counted(read):
    points = read("x,won,cpu_ms,gpu_ms\n1,CPU,2,1\n2,GPU,2,1\n", label="won")
    assert list(points.labels) == ["cpu", "gpu"]
    assert "not the fastest choice in 1 of its rows" in points.notes[0]
