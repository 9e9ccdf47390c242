"""What the jobs in one region share: a bucket, AWS's answers, and one look at all of them."""

import math
import time
from collections.abc import Callable, Mapping
from threading import Lock, RLock
from types import SimpleNamespace
from typing import Any, TypeVar

from calib.places.aws.clients import TAG, Account, calling, pages

PACKS, RESULTS = "packs/", "results/"
KEPT_DAYS = 7
NO_BUCKET = "NoSuchBucket"
Answer = TypeVar("Answer")
Instance = Mapping[str, Any]


class Region:
    def __init__(self, account: Account, name: str) -> None:
        self.account, self.name = account, name
        self._answers: dict[object, Any] = {}
        self._answering, self._looking = RLock(), Lock()
        self._looked_at = -math.inf
        self._instances: dict[str, Instance] = {}
        self._finished: set[str] = set()

    @property
    def clients(self) -> SimpleNamespace:
        return self.account.clients(self.name)

    @property
    def bucket(self) -> dict[str, str]:
        """As arguments. Anyone could take its name first, so every call names its owner too."""
        owner = self.account.id(self.name)
        return {"Bucket": f"calib-{owner}-{self.name}", "ExpectedBucketOwner": owner}

    def once(self, question: Callable[..., Answer], *arguments: object) -> Answer:
        """`question` takes this region first."""
        with self._answering:
            if (question, arguments) not in self._answers:
                self._answers[question, arguments] = question(self, *arguments)
            answer: Answer = self._answers[question, arguments]
            return answer

    def look(self, job: str, not_before: float) -> tuple[Instance | None, bool]:
        """The job's instance, and whether it has results, at some time after `not_before`."""
        with self._looking:
            if self._looked_at < not_before:
                at = time.monotonic()
                # Instances first: one that is seen to have ended has put its results by then.
                instances = {tags_of(each)[TAG]: each for each in self.instances()}
                self._finished = {key.removeprefix(RESULTS) for key in self.keys(RESULTS)}
                self._instances, self._looked_at = instances, at
            return self._instances.get(job), job in self._finished

    def instances(self, job: str = "") -> list[Instance]:
        """Those of one job, or of all."""
        tagged = {"Name": f"tag:{TAG}", "Values": [job]} if job else {"Name": "tag-key", "Values": [TAG]}
        asked = {"Filters": [tagged], "PaginationConfig": {"PageSize": 1000}}
        found = pages(self.clients.ec2, "describe_instances", "Reservations", **asked)
        return [instance for reservation in found for instance in reservation["Instances"]]

    def keys(self, prefix: str = "") -> list[str]:
        found = pages(self.clients.s3, "list_objects_v2", "Contents", NO_BUCKET, **self.bucket, Prefix=prefix)
        return [each["Key"] for each in found]

    def delete(self, keys: list[str]) -> None:
        with calling(NO_BUCKET):
            for key in keys:
                self.clients.s3.delete_object(**self.bucket, Key=key)

    def make_bucket(self) -> None:
        s3, bucket = self.clients.s3, self.bucket
        where = {"CreateBucketConfiguration": {"LocationConstraint": self.name}}
        with calling("BucketAlreadyOwnedByYou"):
            s3.create_bucket(Bucket=bucket["Bucket"], **({} if self.name == "us-east-1" else where))
        rule = {
            "ID": "calib",
            "Status": "Enabled",
            "Filter": {"Prefix": ""},
            "Expiration": {"Days": KEPT_DAYS},
        }
        with calling():
            s3.put_bucket_tagging(**bucket, Tagging={"TagSet": [{"Key": TAG, "Value": "all"}]})
            s3.put_bucket_lifecycle_configuration(**bucket, LifecycleConfiguration={"Rules": [rule]})


def tags_of(resource: Mapping[str, Any]) -> dict[str, str]:
    return {tag["Key"]: tag["Value"] for tag in resource.get("Tags", ())}
