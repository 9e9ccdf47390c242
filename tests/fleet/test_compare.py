"""`calib compare` and `calib diff --drift`, on synthetic calibrations and on the two reference runs."""

import csv
import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from calib.cli import main

REFERENCE = Path(__file__).parents[2] / "outputs/reference"
WHOLE = {"peak_fp64_flops_all_cores": (200, "GFLOP/s"), "dram_bandwidth_all_cores": (50, "GB/s")}


def save(folder, name, values=WHOLE, kind="cpu", device="a synthetic CPU", **place):
    def parameter(value, unit, status="measured"):
        interval = [0.99 * value, 1.01 * value] if value else None
        return {
            "status": status,
            "value": value,
            "unit": unit,
            "interval": interval,
            "optional": unit == "ns",
        }

    document = {
        "format": 1,
        "target": {"name": name, "kind": kind, "arch": "x86_64"},
        "provenance": {"device": device, **({"place": place} if place else {})},
        "parameters": {key: parameter(*held) for key, held in values.items()},
    }
    (folder / name).mkdir(parents=True)
    (folder / name / "calibration.json").write_text(json.dumps(document))
    return folder / name


def calib(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


def compared(folder, *words):
    result = calib("compare", *(words or [folder]), "--out", folder, "--json")
    assert result.exit_code == 0, result.stderr
    return {each["label"]: each for each in json.loads(result.stdout)["machines"]}


def costs(machine):
    return {name: cell["value"] for name, cell in machine["costs"].items()}


def test_cost_and_carbon_come_from_the_whole_machine_and_the_users_figures(tmp_path):
    save(tmp_path, "a", price=2, watts=360)
    assert costs(compared(tmp_path, tmp_path, "--grid", 400)["a"]) == pytest.approx(
        # 360 W for a second is 0.0001 kWh, and so 0.04 g for 200 GFLOP.
        {"price_per_hour": 2, "cost_per_gflops": 0.01, "cost_per_bandwidth": 0.04, "carbon_per_gflop": 200}
    )


def test_no_price_power_or_peak_is_invented(tmp_path):
    save(tmp_path, "unpriced")
    save(
        tmp_path,
        "one_of_many",
        {"peak_fp64_flops": (50, "GFLOP/s"), "core_count": (8, "", "reported")},
        price=1,
    )
    save(tmp_path, "rejected", {"peak_fp64_flops_all_cores": (None, "GFLOP/s", "rejected")}, price=1, watts=9)
    machines = compared(tmp_path, tmp_path, "--grid", 400)
    assert [costs(machines[name]) for name in ("unpriced", "one_of_many", "rejected")] == [
        {},
        *[{"price_per_hour": 1}] * 2,
    ]
    assert "no price was given for unpriced" in (tmp_path / "comparison.html").read_text()


def test_one_card_bears_its_share_of_an_instance_and_a_cost_is_no_firmer_than_its_value(tmp_path):
    save(tmp_path, "gpu", {"dram_bandwidth": (2, "TB/s", "assumed")}, "cuda", price=80, cards=8)
    cell = compared(tmp_path)["gpu"]["costs"]["cost_per_bandwidth"]
    assert (cell["value"], cell["status"]) == (pytest.approx(10 / 2000), "assumed")
    (tmp_path / "prices.csv").write_text("name,price\na synthetic CPU,4")
    by_card = compared(tmp_path, tmp_path, "--prices", tmp_path / "prices.csv")["gpu"]
    assert costs(by_card)["cost_per_bandwidth"] == pytest.approx(4 / 2000)


CLEAN = "name,region,price,watts\nc7i.large,,9,\nc7i.large,eu-west-1,0.125,360\nother,,1,1\n"


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("0.125", "$0.125")
        .replace("name,", "Instance Type,")
        .replace("\n", ",\r\n")
        .encode("utf-8-sig"),
        ("Preise für 2026;;\n\n" + CLEAN.replace(",", ";").replace("0.125", "0,125") + ";;;\n").encode(
            "cp1252"
        ),
    ],
    ids=["clean", "tabs", "excel", "german"],
)
def test_a_price_file_is_read_as_people_save_it_and_its_most_particular_row_wins(tmp_path, data):
    save(tmp_path, "a", price=2, instance="c7i.large", region="eu-west-1")
    (tmp_path / "prices.csv").write_bytes(data)
    assert (
        costs(compared(tmp_path, tmp_path, "--prices", tmp_path / "prices.csv")["a"])["price_per_hour"]
        == 0.125
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("a,0.5", "no header row"),
        ("name,price\na,0,5", "prices.csv:2: it has 3 cells"),
        ("name,price\na,€3", "prices.csv:2: '€3' is not a number"),
        ("name;price\na;1.250", "in one locale"),
        ("name,price\na,1\nA,2", "other figures"),
        ("name,watts,price per month\na,1,700", "another unit"),
        ("name,watts,Price (€)\na,1,2", "another unit"),
        ("name,price,Location\na,1,Ireland", "another unit or form"),
    ],
)
def test_a_price_file_that_could_be_misread_is_refused(tmp_path, text, said):
    (tmp_path / "prices.csv").write_text(text)
    result = calib("compare", save(tmp_path, "a"), "--prices", tmp_path / "prices.csv", "--out", tmp_path)
    assert result.exit_code == 2 and said in result.stderr


def test_units_are_made_alike_and_targets_of_one_name_are_told_apart(tmp_path):
    old = save(tmp_path / "old", "host", {"clock": (3000, "MHz")})
    new = save(tmp_path / "new", "host", {"clock": (3.5, "GHz", "simulated")})
    machines = compared(tmp_path, old, new, old.parent)
    assert {
        name: (each["parameters"]["clock"]["value"], each["simulated"]) for name, each in machines.items()
    } == {
        "old/host": (3000, False),
        "new/host": (3500, True),
    }


def test_a_devices_name_stays_text_in_the_page_and_in_the_spreadsheet(tmp_path):
    save(tmp_path, "a", device="=cmd()<script>", host="<b>")
    compared(tmp_path)
    rows = list(csv.DictReader((tmp_path / "comparison.csv").read_text().splitlines()))
    assert (rows[0]["device"], rows[0]["value"], rows[0]["status"]) == ("'=cmd()<script>", "200", "measured")
    assert (
        "=cmd()&lt;script&gt;" in (page := (tmp_path / "comparison.html").read_text()) and "<b>" not in page
    )


def test_real_runs_have_their_curves_overlaid_and_a_rejected_peak_draws_no_roof(tmp_path):
    result = calib("compare", REFERENCE / "zen3-vm", REFERENCE / "zen4-vm-tuned", "--out", tmp_path)
    charts = re.findall("<figure>.*?</figure>", (tmp_path / "comparison.html").read_text(), re.DOTALL)
    assert result.exit_code == 0 and "l2_latency" in result.stdout
    assert [set(re.findall(r'data-machine="(\d)"', chart)) for chart in charts] == [{"0", "1"}, {"0"}]


BASELINE = {"l1": (4, "cycles"), "dram": (90, "ns")}


@pytest.mark.parametrize(
    ("now", "flags", "said"),
    [
        ({"l1": (4.3, "cycles"), "dram": (None, "ns", "rejected")}, (), ""),
        ({"l1": (5, "cycles"), "dram": (90, "ns")}, (), "drift: l1 went from 4 cycles to 5 cycles"),
        ({"l1": (5, "cycles"), "dram": (90, "ns")}, ("--watch", "dram"), ""),
        ({"l1": (None, "cycles", "rejected"), "dram": (90, "ns")}, (), "l1 has no value"),
        (BASELINE, ("--watch", "l9*"), "no parameter has a value in both"),
    ],
)
def test_drift_is_a_move_past_the_interval_and_the_share_or_a_required_value_gone(tmp_path, now, flags, said):
    result = calib(
        "diff", save(tmp_path, "then", BASELINE), save(tmp_path, "now", now), "--drift", 10, *flags
    )
    assert result.exit_code == bool(said) and said in result.stderr
