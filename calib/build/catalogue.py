"""Loads a spec against everything that this calib offers."""

from pathlib import Path

from calib import emit, methods
from calib.core.signature import Catalogue
from calib.counters.gpu_metrics import GPU_METRICS
from calib.counters.metrics import METRICS
from calib.spec import Spec, load_spec


def read_spec(path: Path) -> Spec:
    counters = {
        "cpu": {name: metric.unit for name, metric in METRICS.items()},
        "cuda": {name: metric.unit for name, metric in GPU_METRICS.items()},
    }
    return load_spec(path, Catalogue(methods.signatures(), emit.signatures(), counters))
