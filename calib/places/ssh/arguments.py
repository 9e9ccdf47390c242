"""The arguments of `on ssh(...)`."""

from collections.abc import Mapping
from dataclasses import replace

from calib.core.signature import Option
from calib.places.remote.shared_arguments import EVERYWHERE, OVER_SSH


def options() -> Mapping[str, Option]:
    return {**EVERYWHERE, **OVER_SSH, "host": replace(OVER_SSH["host"], required=True)}
