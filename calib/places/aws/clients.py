"""Opens AWS's clients, and turns their failures into ours."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from threading import Lock
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlsplit

from calib.core.errors import CalibError, MissingTool
from calib.core.protocols.remote import Unreachable
from calib.places.aws.expiry import minutes_left, stated_end

TAG = "calib-job"
SERVICES = ("ec2", "s3", "ssm", "sts", "pricing")
PRICING_REGION = "us-east-1"
NO_CAPACITY = "try later, in another region, or with another `spot`"
SIGN_IN = "run `aws configure`, or `aws sso login`"
OVER_QUOTA = "lower --jobs, or raise the account's quota"
PERMISSIONS = "docs/remote.md lists the permissions"
REMEDIES = {
    "InsufficientInstanceCapacity": NO_CAPACITY,
    "InsufficientCapacity": NO_CAPACITY,
    "UnfulfillableCapacity": NO_CAPACITY,
    "SpotMaxPriceTooLow": NO_CAPACITY,
    "VcpuLimitExceeded": OVER_QUOTA,
    "InstanceLimitExceeded": OVER_QUOTA,
    "MaxSpotInstanceCountExceeded": OVER_QUOTA,
    "AuthFailure.ServiceLinkedRoleCreationNotPermitted": PERMISSIONS,
    "VPCIdNotSpecified": "the region has no default network, so name a `subnet`",
    "UnauthorizedOperation": PERMISSIONS,
    "AccessDenied": PERMISSIONS,
    "AccessDeniedException": PERMISSIONS,
}
PASSING = (
    "RequestLimitExceeded",
    "Throttling",
    "ThrottlingException",
    "SlowDown",
    "RequestExpired",
    "ExpiredToken",
)


class Account:
    """One profile's credentials. Its clients may be shared between threads, and its session may not."""

    def __init__(self, profile: str = "") -> None:
        self._profile, self._lock = profile, Lock()
        self._clients: dict[str, SimpleNamespace] = {}
        self._signing, self._renewing, self._id = self, Lock(), ""

    @property
    def home_region(self) -> str:
        with calling():
            return self._session.region_name or PRICING_REGION

    def id(self, region: str) -> str:
        with calling():
            self._id = self._id or self.clients(region).sts.get_caller_identity()["Account"]
        return self._id

    def clients(self, region: str) -> SimpleNamespace:
        """One for each of SERVICES, by its name."""
        with self._lock, calling():
            if region not in self._clients:
                self._clients[region] = self._open(region)
            return self._clients[region]

    def signer(self, region: str, minutes: int) -> tuple[Any, int | None]:
        """An S3 client, and for how many of `minutes` its signed addresses will work."""
        with self._renewing:
            left = self._signing._minutes_left(region, minutes)
            if left is not None and left < minutes:  # a role or a single sign-on gives a new session new keys
                self._signing = Account(self._profile)
                left = self._signing._minutes_left(region, minutes)
            return self._signing.clients(region).s3, left

    def _minutes_left(self, region: str, enough: int) -> int | None:
        self.clients(region)  # it refuses a set-up that would reach AWS by mistake
        with self._lock, calling():
            if (credentials := self._session.get_credentials()) is None:
                raise MissingTool("AWS cannot be used: there are no credentials", SIGN_IN)
            return minutes_left(credentials, enough)

    def _open(self, region: str) -> SimpleNamespace:
        from botocore.config import Config

        patient = {} if "AWS_MAX_ATTEMPTS" in os.environ else {"total_max_attempts": 8}
        shared = Config(retries={"mode": "standard", **patient}, connect_timeout=10, max_pool_connections=32)
        # A new bucket's global name redirects, which a signed address cannot follow.
        signing = Config(signature_version="s3v4", s3={"addressing_style": "virtual"})
        made = {
            name: self._session.client(
                name,
                PRICING_REGION if name == "pricing" else region,
                config=shared.merge(signing) if name == "s3" else shared,
            )
            for name in SERVICES
        }
        own = [name for name, client in made.items() if _is_amazons(client.meta.endpoint_url)]
        if 0 < len(own) < len(made):
            raise MissingTool(
                f"another address is set for some services, and {own[0]} would still go to AWS",
                "set AWS_ENDPOINT_URL, which covers them all",
            )
        return SimpleNamespace(**made)

    @cached_property
    def _session(self) -> Any:
        import boto3
        import botocore.session

        stated_end()  # botocore has no message for one that it cannot read
        core = botocore.session.Session(profile=self._profile or None)
        if os.environ.get("AWS_EC2_METADATA_DISABLED", "").lower() != "false":
            core.get_component("credential_provider").remove("iam-role")
            core.set_config_variable("defaults_mode", "legacy")  # "auto" asks the metadata service too
        return boto3.Session(botocore_session=core)


@contextmanager
def calling(*harmless: str) -> Iterator[None]:
    """A refusal with one of the `harmless` codes only ends the block."""
    try:
        from botocore import exceptions
    except ImportError as error:
        raise MissingTool("AWS needs boto3", "install calib with its `aws` extra") from error
    try:
        yield
    except exceptions.ClientError as error:
        code, message = (str(error.response.get("Error", {}).get(key, "")) for key in ("Code", "Message"))
        cause = f"AWS refused {error.operation_name}: {message or code}" + f" ({code})" * bool(message)
        broke = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0) >= 500
        if code in PASSING or (broke and code not in REMEDIES):
            raise Unreachable(cause) from error
        if code not in harmless:
            raise MissingTool(cause, REMEDIES.get(code, "")) from error
    except (exceptions.ConnectionError, exceptions.HTTPClientError, exceptions.IncompleteReadError) as error:
        raise Unreachable(f"AWS did not answer: {error}") from error
    except exceptions.ParamValidationError as error:
        raise CalibError(f"this boto3 does not take calib's request: {error}", "upgrade boto3") from error
    except exceptions.MissingDependencyException as error:
        raise MissingTool(f"AWS cannot be used: {error}", "install calib with its `aws` extra") from error
    except exceptions.BotoCoreError as error:
        raise MissingTool(f"AWS cannot be used: {error}", SIGN_IN) from error
    except RuntimeError as error:  # botocore's word for keys that have expired and cannot be renewed
        if "expired" not in str(error):
            raise
        raise MissingTool("AWS cannot be used: the credentials have expired", SIGN_IN) from error


def pages(client: Any, operation: str, key: str, *harmless: str, **arguments: Any) -> list[Any]:
    """Every page's items."""
    with calling(*harmless):
        return list(client.get_paginator(operation).paginate(**arguments).build_full_result().get(key, ()))
    return []


def _is_amazons(address: str) -> bool:
    return (urlsplit(address).hostname or "").endswith((".amazonaws.com", ".amazonaws.com.cn", ".aws"))
