"""Finds, and removes, everything that calib has made in an account."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from calib.core.errors import CalibError
from calib.places.aws.clients import TAG, Account, calling
from calib.places.aws.region import NO_BUCKET, Region, tags_of


@dataclass(frozen=True)
class Leftover:
    """An instance, with which its disk and address end, or a bucket."""

    region: str
    kind: str
    id: str
    about: str


def find(account: Account, regions: Sequence[str]) -> tuple[list[Leftover], list[str]]:
    """In all of the account's regions, if none is named. Also says of each that could not be searched why."""
    if not regions:
        with calling():
            listed = account.clients(account.home_region).ec2.describe_regions()["Regions"]
        regions = sorted(each["RegionName"] for each in listed)
    with ThreadPoolExecutor(8) as pool:
        searched = list(pool.map(partial(_search, account), regions))
    return [each for found, _ in searched for each in found], [why for _, why in searched if why]


def remove(account: Account, leftover: Leftover) -> None:
    region = Region(account, leftover.region)
    with calling():
        if leftover.kind == "instance":
            region.clients.ec2.terminate_instances(InstanceIds=[leftover.id])
        else:
            region.delete(region.keys())
            region.clients.s3.delete_bucket(**region.bucket)


def _search(account: Account, name: str) -> tuple[list[Leftover], str]:
    found, region = [], Region(account, name)
    try:
        for instance in region.instances():
            tags, phase = tags_of(instance), instance["State"]["Name"]
            name_and_type = f"{tags.get('Name')}, {instance['InstanceType']}"
            about = f"{name_and_type}, {phase}, ends by {tags.get('calib-deadline')}"
            found += [Leftover(name, "instance", instance["InstanceId"], about)] * (phase != "terminated")
        with calling(NO_BUCKET, "NoSuchTagSet"):
            if any(
                tag["Key"] == TAG for tag in region.clients.s3.get_bucket_tagging(**region.bucket)["TagSet"]
            ):
                found.append(Leftover(name, "bucket", region.bucket["Bucket"], f"{len(region.keys())} files"))
    except CalibError as error:
        return found, f"{name}: {error.cause}"
    return found, ""
