"""Runs a job on an instance of its own, which has no role, key or open port, and ends itself."""

import math
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timezone
from functools import cached_property
from typing import Any

from calib.core.errors import BadInput, CalibError, MissingTool
from calib.places.aws import offers, region
from calib.places.aws.clients import TAG, Refused, calling
from calib.places.aws.expiry import EXPIRATION
from calib.places.aws.region import PACKS, RESULTS, Region, Regions
from calib.places.remote.place import MOST_RETURNED, Job, JobFailed, Place, Settings, State
from calib.places.remote.scripts import script

SET_UP_MINUTES = 10  # for installing a compiler, and for the results to leave
UNTIMED_MINUTES = 20  # before the instance's own clock starts and after it stops; bare metal boots slowly
UNLISTED_S = 300  # EC2 may not list an instance that it has just made
# Not prices, but ceilings well above AWS's: for a disk, a public address, and S3 with its traffic.
DISK_PER_GB_HOUR, ADDRESS_PER_HOUR, STORAGE = 0.25 / 730, 0.01, 0.03
OWN_SHUTDOWN = "Client.InstanceInitiatedShutdown"


@dataclass(frozen=True)
class Quote:
    """In dollars. The instance costs at most `per_hour`, and the whole job `most`."""

    per_hour: float
    source: str
    minutes: int
    most: float


class Ec2Place(Place):
    def __init__(self, settings: Settings, kind: str, regions: Regions) -> None:
        super().__init__(settings, kind)
        self._regions, self._name = regions, str(settings["instance"])
        self._is_spot = bool(settings.get("spot", False))
        self._minutes = math.ceil(self.time_limit_s / 60) + SET_UP_MINUTES
        self._seen: Mapping[str, Any] = {}

    @property
    def label(self) -> str:
        return f"{self._name} in {self.settings['region']}" + ", spot" * self._is_spot

    def architecture(self) -> str:
        if self.kind == "cpu":
            return offers.ARCHITECTURES[self._type.processor]
        if not self._type.cards:
            raise BadInput(f"{self._name} has no NVIDIA card")
        return offers.CARDS.get(self._type.card, "")

    @cached_property
    def quote(self) -> Quote:
        """A price in the spec can raise the ceiling, and stands in for a list that cannot be read."""
        own, minutes = self.settings.get("price", 0), self._minutes + UNTIMED_MINUTES
        try:
            listed = self._listed_price() or 0
        except MissingTool as error:
            if not own:
                raise MissingTool(f"{error.cause}; a `price` in the spec would do", error.remedy) from error
            listed = 0
        if not (own or listed):
            raise BadInput(
                f"AWS lists no price for {self.label}, so no budget can hold it", "give its `price`"
            )
        beside = DISK_PER_GB_HOUR * sum(size for _, size in self._image.disks) + ADDRESS_PER_HOUR
        most = (max(own, listed) + beside) * minutes / 60 + STORAGE
        return Quote(max(own, listed), "AWS" if listed >= own else "the spec", minutes, most)

    def signer(self) -> Any:
        """An S3 client whose addresses outlast the instance. With no such client, nothing may be started."""
        needed = self._minutes + UNTIMED_MINUTES // 2
        client, left = self._region.account.signer(self._region.name, needed)
        if left is None:
            raise MissingTool(
                "the AWS credentials do not say when they expire, and results that come later are lost",
                f"use a profile that fetches its own, or give their end in {EXPIRATION}",
            )
        if left < needed:
            fitting = left - SET_UP_MINUTES - UNTIMED_MINUTES // 2
            raise MissingTool(
                f"the AWS credentials expire in {left} min, and the job may need {needed} to deliver",
                "use credentials that last longer"
                + f", or a `time_limit` below {fitting} min" * (fitting > 1),
            )
        return client

    def submit(self, job: Job, archive: bytes) -> str:
        where, tagging = self._region, f"{TAG}={job.id}"
        boot_script = self._boot_script(job, tagging)
        where.make_bucket()
        with calling():
            where.clients.s3.put_object(**where.bucket, Key=PACKS + job.id, Body=archive, Tagging=tagging)
        try:
            with calling():
                made = where.clients.ec2.run_instances(**self._launch(job, boot_script))
        except Refused as refusal:
            if refusal.code == "IdempotentParameterMismatch":  # an earlier try was heard
                return ""
            raise
        where.follow(job.id)
        self._seen = made["Instances"][0]
        return str(self._seen["InstanceId"])

    def state(self, job: Job, wait_s: float = 0) -> State:
        asked = time.monotonic()
        time.sleep(min(wait_s, region.LOOK_EVERY_S))
        look, age_s = self._region.look(job.id, asked), time.time() - job.since
        self._seen = instance = look.instances.get(job.id) or self._seen
        if job.id in look.finished:
            return State("ended")
        if job.id not in look.instances:
            if not job.since:
                return State("absent")
            gone = (
                f"its instance is gone, and it left no results or they are over {region.KEPT_DAYS} days old"
            )
            return State("pending") if age_s < UNLISTED_S else State("failed", gone)
        phase, reason = instance["State"]["Name"], instance.get("StateReason", {})
        if phase in ("pending", "running"):
            overdue = job.since and age_s > 60 * (self._minutes + UNTIMED_MINUTES / 2)
            return State("timed out") if overdue else State("pending" if phase == "pending" else "running")
        if reason.get("Code", "").startswith("Server.SpotInstance"):
            return State("failed", "AWS took the spot instance back")
        if reason.get("Code") == OWN_SHUTDOWN:
            why = (
                "it was too slow, could not reach S3, or the credentials that signed its address were revoked"
            )
            return State("failed", f"its instance shut down with no results: {why}")
        return State("failed", f"its instance was ended: {reason.get('Message', phase)}")

    def fetch(self, job: Job) -> bytes:
        with calling():
            found = self._region.clients.s3.get_object(**self._region.bucket, Key=RESULTS + job.id)
            with found["Body"] as body:
                if found["ContentLength"] > MOST_RETURNED:
                    raise JobFailed(
                        f"its results have {found['ContentLength']:,} bytes, and cannot be a run's"
                    )
                return bytes(body.read())

    def clear(self, job: Job) -> None:
        where = self._region
        known = [self._seen] if self._seen else where.instances(f"tag:{TAG}", [job.id])
        if alive := [each["InstanceId"] for each in known if each["State"]["Name"] != "terminated"]:
            with calling():
                where.clients.ec2.terminate_instances(InstanceIds=alive)
        where.delete([PACKS + job.id, RESULTS + job.id])
        where.forget(job.id)

    def cited(self, job: Job) -> dict[str, Any]:
        zone, price, cards = self._seen.get("Placement", {}).get("AvailabilityZone"), None, {}
        with suppress(CalibError):  # a price is not worth the results
            cards = {"cards": self._type.cards} if self.kind == "cuda" else {}
            if not self._is_spot:
                price = self._listed_price()
            elif zone:
                price = self._region.once(offers.spot_price, self._name, zone)
        source = (
            f"AWS {'spot' if self._is_spot else 'on-demand'} price, {datetime.now(timezone.utc):%Y-%m-%d}"
        )
        priced = {"price": price, "price_source": source} if price else {}
        return {"zone": zone, "image": self._seen.get("ImageId"), **cards, **priced}

    @cached_property
    def _region(self) -> Region:
        return self._regions.get(self.settings.get("profile", ""), self.settings["region"])

    @property
    def _type(self) -> offers.InstanceType:
        return self._region.once(offers.instance_type, self._name)

    @property
    def _image(self) -> offers.Image:
        return self._region.once(
            offers.image, self.settings.get("image", ""), self._type.processor, self.kind == "cuda"
        )

    def _listed_price(self) -> float | None:
        return self._region.once(offers.on_demand_price, self._name, self._region.name)

    def _boot_script(self, job: Job, tagging: str) -> str:
        signer = self.signer()

        def signed(operation: str, key: str, **more: str) -> str:
            arguments = {"Bucket": self._region.bucket["Bucket"], "Key": key, **more}
            life_s = 60 * (self._minutes + UNTIMED_MINUTES)
            with calling():
                return str(signer.generate_presigned_url(operation, arguments, life_s))

        packages = {"tar": "tar", "gzip": "gzip"}
        if in_container := "container" in self.settings:
            runtime = self.settings.get("runtime", "docker")
            packages[runtime] = "singularity-ce" if runtime == "singularity" else runtime
        else:
            packages |= {"make": "make", **({"gcc": "gcc"} if self.kind == "cpu" else {"g++": "gcc-c++"})}
            packages |= {"clang": "clang"} if self.settings.get("compiler") == "clang" else {}
        return script(
            "boot",
            minutes=self._minutes,
            packages=packages.items(),
            from_spal=in_container and "docker" not in packages,
            starts_docker=in_container and "docker" in packages,
            pack=signed("get_object", PACKS + job.id),
            results=signed("put_object", RESULTS + job.id, Tagging=tagging),
            tagging=tagging,
        )

    def _launch(self, job: Job, boot_script: str) -> dict[str, Any]:
        deadline = datetime.fromtimestamp(time.time() + 60 * (self._minutes + UNTIMED_MINUTES), timezone.utc)
        tags = {TAG: job.id, "Name": f"calib {job.target}", "calib-deadline": f"{deadline:%Y-%m-%dT%H:%MZ}"}
        made = ["instance", "volume", "network-interface", *["spot-instances-request"] * self._is_spot]
        launch = {
            "ImageId": self._image.id,
            "InstanceType": self._name,
            "MinCount": 1,
            "MaxCount": 1,
            "ClientToken": job.id,
            "UserData": boot_script,
            "InstanceInitiatedShutdownBehavior": "terminate",
            "MetadataOptions": {"HttpTokens": "required"},
            "BlockDeviceMappings": [
                {
                    "DeviceName": device,
                    "Ebs": {"VolumeSize": size, "VolumeType": "gp3", "DeleteOnTermination": True},
                }
                for device, size in self._image.disks
            ],
            "TagSpecifications": [
                {"ResourceType": kind, "Tags": [{"Key": key, "Value": value} for key, value in tags.items()]}
                for kind in made
            ],
        }
        if self._is_spot:
            ceiling = f"{self.quote.per_hour:.5f}"
            options = {
                "MaxPrice": ceiling,
                "SpotInstanceType": "one-time",
                "InstanceInterruptionBehavior": "terminate",
            }
            launch["InstanceMarketOptions"] = {"MarketType": "spot", "SpotOptions": options}
        if self._type.burstable:  # unlimited bursts are billed on top of the price
            launch["CreditSpecification"] = {"CpuCredits": "standard"}
        if subnet := self.settings.get("subnet"):
            launch["NetworkInterfaces"] = [
                {
                    "DeviceIndex": 0,
                    "SubnetId": subnet,
                    "AssociatePublicIpAddress": True,
                    "DeleteOnTermination": True,
                }
            ]
        return launch
