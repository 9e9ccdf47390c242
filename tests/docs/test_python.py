"""The manual's Python runs, with a recorded calibration in place of the machine."""

import pytest

from tests.docs.pages import blocks

EXAMPLES = blocks("python")


@pytest.mark.parametrize("place", EXAMPLES)
def test_an_example_is_python(place):
    assert compile(EXAMPLES[place], place, "exec").co_names


def test_the_apis_example_prints_the_recorded_latency(home, recorded, capsys):
    (home / "examples/host.cal").write_text('target host = load("../saved.json")')
    (home / "outputs/host/calibration.json").unlink()
    for example in (text for text in EXAMPLES.values() if "import calib\n" in text):
        exec(example, {})
    latency = recorded["parameters"]["l2_latency"]
    assert f"measured {latency['value']} {tuple(latency['interval'])}\n" in capsys.readouterr().out
