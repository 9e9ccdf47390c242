import subprocess
import sys

PROGRAM = """
import pathlib, sys
from calib.pipeline.catalogue import read_spec
read_spec(pathlib.Path(sys.argv[1]))
print(*sys.modules)
"""


def test_a_spec_loads_the_methods_of_only_the_kinds_that_it_measures(examples):
    loaded = subprocess.check_output(
        [sys.executable, "-c", PROGRAM, examples / "host.cal"], text=True
    ).split()
    assert "calib.backends.cpu.methods" in loaded
    assert not {"calib.backends.cuda.methods", "boto3", "numpy"} & set(loaded)
