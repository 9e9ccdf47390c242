"""The arguments of `on aws(...)`."""

from collections.abc import Mapping

from calib.core.signature import FLAG, TEXT, Option
from calib.places.remote.shared_arguments import EVERYWHERE

_INSTANCE_TYPE = r"[a-z][a-z0-9-]*\.[a-z0-9-]+"


def options() -> Mapping[str, Option]:
    return {
        **EVERYWHERE,
        "instance": Option("text", 'an instance type, such as "c7i.large"', _INSTANCE_TYPE, required=True),
        "region": Option("text", 'a region, such as "us-east-1"', r"[a-z]+(-[a-z]+)+-\d+", required=True),
        "spot": FLAG,
        "image": Option("text", 'the id of an image, as in "ami-0123abcd"', r"ami-[0-9a-f]+"),
        "subnet": Option("text", 'the id of a subnet, as in "subnet-0123abcd"', r"subnet-[0-9a-f]+"),
        "profile": TEXT,
    }
