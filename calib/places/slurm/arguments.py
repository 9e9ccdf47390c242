"""The arguments of `on slurm(...)`."""

from collections.abc import Mapping

from calib.core.signature import FLAG, TEXT, Option
from calib.places.remote.shared_arguments import EVERYWHERE, OVER_SSH, TEXTS

_FOR_ONE_JOB = r"--(?!clusters?=|array|wrap|wait$)[a-z][a-z-]*(=.*)?"


def options() -> Mapping[str, Option]:
    of_sbatch = 'an option of sbatch for one job on this cluster, as in "--nodelist=n7"'
    return {
        **EVERYWHERE,
        **OVER_SSH,
        **dict.fromkeys(("partition", "account", "qos"), TEXT),
        "constraint": TEXTS,
        "gpus": Option("text", 'a number, or a type and a number, as in "h100:1"', r"([\w.-]+:)?\d+"),
        "memory": Option("size", "a whole number of MB or GB", above=-1),  # to sbatch, 0 is all of the node's
        "exclusive": FLAG,
        "options": Option("text", of_sbatch, _FOR_ONE_JOB, many=True),
    }
