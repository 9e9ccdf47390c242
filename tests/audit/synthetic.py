"""Synthetic sets, and a way to audit them."""

import json

import numpy as np
from click.testing import CliRunner

from calib.audit.findings import audit_of
from calib.audit.sets import read_sets
from calib.audit.settings import Settings
from calib.audit.space import common_space
from calib.cli import main


def table(path, header, rows):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")
    return path


def timed(path, rows, seed, inverted=False, suites=10):
    """The GPU is twice as fast where x is positive, and four times as slow elsewhere."""
    points = np.random.default_rng(seed).uniform(-1, 1, (rows, 2))
    body = [
        (f"{path.stem}{at % suites}", x, y, 4, 2 if (x > 0) != inverted else 16)
        for at, (x, y) in enumerate(points)
    ]
    return table(path, "suite,x,y,time_cpu,time_gpu", body)


def profile(path, **metrics):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"format": 1, "metrics": metrics}))


def audited(reference, *others, **chosen):
    """Without the page, which takes most of the time."""
    settings = Settings(**{"repeats": 4, **chosen})
    space = common_space(read_sets(str(reference), list(map(str, others)), settings), settings)
    return audit_of(space, settings)


def calib_audit(*words):
    return CliRunner().invoke(main, ["audit", *map(str, words)], catch_exceptions=False)
