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
        (CLEAN.replace("mem size", '"mem\nsize"').replace("time_gpu", '"time\ngpu"'), "utf-8"),
        (CLEAN.replace("café", "text,B,share,ms,ms\ncafé"), "utf-8"),
        (CLEAN.replace("café", "lu,failed,timeout,crash,killed\ncafé"), "utf-8"),
        ("".join(f",{line}\n" for line in (CLEAN + "Total,1230,1.75,5.5,5").split("\n")), "utf-8"),
        (CLEAN + "Mean,615,0.88,2.75,2.5\nGeomean,190,0.79,2.45,2.45\n,1230,1.75,5.5,5\n", "utf-8"),
        (GERMAN + "Summe;1.230;1,75;5,5;5\n", "utf-8"),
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
        ("a,time_cpu,time_gpu\n,ms,us\n1,2,500\n", "set.csv:2: the timings differ in unit"),
        ("name,a,b\nx,1,2\n\nname,b,a\nz,20,10\n", "set.csv:4: a second table"),
        ('a,name\n1,"x\n3,y\n5,z\n', "set.csv:2: a quote opens"),
        ('name,a\nv,0\n"x,1\ny,3\n"w",7\n', "set.csv:3: a quote opens"),
        ('"a\nz",b\n1,2\n3,oops\n4,5\n', "set.csv:4: 'oops'"),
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


def test_a_benchmark_called_sum_is_a_member(read):
    points = read("name,a,b\nx,1,2\ny,3,4\nsum,9,1\nmax,9,4\n")
    assert (list(points.members), [each.name for each in points.left_out]) == (["x", "y", "sum"], ["line 5"])


def test_a_cell_may_hold_many_lines(read):
    code = "\n" + "f(a, b);\n" * 20
    assert list(read(f'a,code\n1,"{code}"\n2,"{code}"\n').features["a"]) == [1, 2]


def test_a_row_of_units_is_no_header_and_a_doubtful_header_is_named(read):
    assert list(read("a,b\nbytes,count\n1,2\n").features) == ["a", "b"]
    assert "line 2 is taken for the header" in read("a,b\nc,d\n1,2\n").notes[0]


@pytest.mark.parametrize("title", ["#", "Unnamed: 0", "Index", "No."])
def test_row_numbers_are_no_feature(read, title):
    assert list(read(f"{title},a\n1,5\n2,7\n").features) == ["a"]


def test_the_spread_of_a_time_is_no_choice_and_no_feature(read):
    points = read("a,time_cpu,time_cpu_std,time_gpu,time_gpu_std\n1,2,0,3,0.2\n3,4,0.1,3,0.2\n")
    assert (list(points.features), list(points.labels)) == (["a"], ["cpu", "gpu"])


def test_a_lone_time_of_zero_is_no_error(read):
    assert list(read("a,time\n1,0\n2,1\n").features["a"]) == [1, 2]


def test_features_named_as_the_labels_draw_a_warning(read):
    assert "give --timing" in read("a,cpu,gpu,label\n1,2,3,cpu\n3,4,3,gpu\n").notes[0]
