"""What the jobs in one region share: a bucket, AWS's answers, and one look at all of them."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from threading import Lock, RLock
from typing import Any, TypeVar

from calib.places.aws.clients import TAG, Account, Refused, calling, pages

PACKS, RESULTS = "packs/", "results/"
KEPT_DAYS = 7
LOOK_EVERY_S = 5.0
MOST_FILTER_VALUES = 200
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Look:
    """Instances by their job's id, and the jobs that have results, as they were after the time `at`."""

    at: float = 0
    asked: frozenset[str] = frozenset()
    instances: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    finished: frozenset[str] = frozenset()


class Region:
    def __init__(self, account: Account, name: str) -> None:
        self.account, self.name, self.clients = account, name, account.clients(name)
        self._answers: dict[object, Any] = {}
        self._answering, self._looking = RLock(), Lock()
        self._followed: set[str] = set()
        self._look = Look()

    @property
    def bucket(self) -> dict[str, str]:
        """As arguments. Anyone could take its name first, so every call names its owner too."""
        return {"Bucket": f"calib-{self.account.id}-{self.name}", "ExpectedBucketOwner": self.account.id}

    def once(self, question: Callable[..., Answer], *arguments: object) -> Answer:
        """`question` takes the clients first."""
        with self._answering:
            if (question, arguments) not in self._answers:
                self._answers[question, arguments] = question(self.clients, *arguments)
            answer: Answer = self._answers[question, arguments]
            return answer

    def make_bucket(self) -> None:
        self.once(self._make_bucket)

    def follow(self, job: str) -> None:
        self._followed.add(job)

    def forget(self, job: str) -> None:
        self._followed.discard(job)

    def look(self, job: str, not_before: float) -> Look:
        self.follow(job)
        with self._looking:
            if job not in self._look.asked or self._look.at < not_before:
                at, asked = time.monotonic(), sorted(self._followed.copy())
                # Instances first: one that is seen to have ended has put its results by then.
                instances = {
                    tags_of(instance)[TAG]: instance
                    for start in range(0, len(asked), MOST_FILTER_VALUES)
                    for instance in self.instances(f"tag:{TAG}", asked[start : start + MOST_FILTER_VALUES])
                }
                finished = frozenset(each["Key"].removeprefix(RESULTS) for each in self.objects(RESULTS))
                self._look = Look(at, frozenset(asked), instances, finished)
            return self._look

    def instances(self, name: str, values: list[str]) -> list[Mapping[str, Any]]:
        found = pages(
            self.clients.ec2,
            "describe_instances",
            "Reservations",
            Filters=[{"Name": name, "Values": values}],
            PaginationConfig={"PageSize": 1000},
        )
        return [instance for reservation in found for instance in reservation["Instances"]]

    def objects(self, prefix: str = "") -> list[Mapping[str, Any]]:
        try:
            return pages(self.clients.s3, "list_objects_v2", "Contents", **self.bucket, Prefix=prefix)
        except Refused as refusal:
            if refusal.code != "NoSuchBucket":
                raise
            return []

    def delete(self, keys: list[str]) -> None:
        for key in keys:
            try:
                with calling():
                    self.clients.s3.delete_object(**self.bucket, Key=key)
            except Refused as refusal:
                if refusal.code != "NoSuchBucket":
                    raise

    def _make_bucket(self, _: object) -> None:
        s3, bucket = self.clients.s3, self.bucket
        where = (
            {}
            if self.name == "us-east-1"
            else {"CreateBucketConfiguration": {"LocationConstraint": self.name}}
        )
        expiry = {
            "ID": "calib",
            "Status": "Enabled",
            "Filter": {"Prefix": ""},
            "Expiration": {"Days": KEPT_DAYS},
        }
        try:
            with calling():
                s3.create_bucket(Bucket=bucket["Bucket"], **where)
        except Refused as refusal:
            if refusal.code != "BucketAlreadyOwnedByYou":
                raise
        with calling():
            s3.put_bucket_tagging(**bucket, Tagging={"TagSet": [{"Key": TAG, "Value": "all"}]})
            s3.put_bucket_lifecycle_configuration(**bucket, LifecycleConfiguration={"Rules": [expiry]})


class Regions:
    """Opens each account and region once."""

    def __init__(self) -> None:
        self._accounts: dict[str, Account] = {}
        self._regions: dict[tuple[str, str], Region] = {}
        self._lock = Lock()

    def get(self, profile: str, name: str) -> Region:
        with self._lock:
            if (profile, name) not in self._regions:
                self._regions[profile, name] = Region(
                    self._accounts.setdefault(profile, Account(profile)), name
                )
            return self._regions[profile, name]


def tags_of(resource: Mapping[str, Any]) -> dict[str, str]:
    return {tag["Key"]: tag["Value"] for tag in resource.get("Tags", ())}
