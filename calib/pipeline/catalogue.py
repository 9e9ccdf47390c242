"""Loads a spec against everything that this calib offers."""

from pathlib import Path

from calib import simulators
from calib.core.checked_spec import Spec
from calib.core.protocols.language import kinds, language, method_signatures
from calib.core.signature import Catalogue
from calib.spec import load_spec


def read_spec(path: Path) -> Spec:
    methods = tuple(each for kind in kinds() for each in method_signatures(kind).values())
    counters = {kind: language(kind).counters() for kind in kinds()}
    return load_spec(path, Catalogue(methods, simulators.signatures(), counters))
