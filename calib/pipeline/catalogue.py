"""Loads a spec against everything that this calib offers."""

from pathlib import Path

from calib import simulators
from calib.core.checked_spec import Spec
from calib.core.protocols.language import Catalogue, kinds, language, remote_places
from calib.spec import load_spec


def read_spec(path: Path) -> Spec:
    languages = {kind: language(kind) for kind in kinds()}
    return load_spec(path, Catalogue(languages, simulators.signatures(), remote_places()))
