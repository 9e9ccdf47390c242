"""`on aws`, against moto. An instance's own script runs here, and takes and returns its job through moto."""

import json
import shutil
import signal
import threading
import time
from datetime import datetime, timedelta, timezone
from functools import cache
from urllib.request import Request, urlopen

import boto3
import pytest
from botocore.client import BaseClient
from botocore.loaders import create_loader
from botocore.stub import Stubber
from click.testing import CliRunner
from werkzeug.wrappers import Response

from calib.backends.cpu.host import host_arch
from calib.cli import main
from calib.core.errors import BadInput, MissingTool
from calib.core.protocols.remote import Job
from calib.pipeline.remote.budget import RemoteLimits
from calib.places.aws import offers, remote
from calib.places.aws.clients import Account
from calib.places.aws.region import Region
from tests.places.remote import cloud
from tests.places.remote.cloud import SYNTHETIC_PRICE, ec2_error
from tests.telltale import leaks

REGION, YES = "eu-west-1", ("--yes", "--budget", "5")
NATIVE = {"x86_64": "c6i.large", "aarch64": "c7g.large"}[host_arch()]


def target(name="t", more="", instance=NATIVE):
    place = ", ".join(filter(None, (f'instance = "{instance}", region = "{REGION}"', more)))
    return f"target {name} = cpu() on aws({place})\n"


@pytest.fixture(scope="module")
def served():
    """Reading botocore's models takes longer than a build, so its sessions share one loader."""
    with cloud.serving() as both, pytest.MonkeyPatch.context() as patch:
        patch.setattr("botocore.session.create_loader", cache(create_loader))
        yield both


@pytest.fixture
def front(served, monkeypatch):
    """Every call is also held to the choices that botocore's model of it allows."""
    front, variables = served
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(remote, "LOOK_EVERY_S", 0.1)
    call = BaseClient._make_api_call

    def checked(client, operation, arguments):
        assert client.meta.endpoint_url == variables["AWS_ENDPOINT_URL"]
        fits(client.meta.service_model.operation_model(operation).input_shape, arguments)
        return call(client, operation, arguments)

    monkeypatch.setattr(BaseClient, "_make_api_call", checked)
    front.reset()
    yield front
    front.reset()
    assert calib_aws("--remove", "--yes").exit_code == 0


def fits(shape, value):
    """botocore itself checks names, types and lower limits."""
    if isinstance(value, dict):
        for name, held in value.items():
            fits(shape.members[name], held)
        for each in value.get("Filters", ()):
            name = each.get("Name", "").partition(":")[0]
            assert not name or f"<code>{name}" in shape.members["Filters"].documentation
    elif isinstance(value, list):
        for held in value:
            fits(shape.member, held)
    elif isinstance(value, str):
        assert value in shape.metadata.get("enum", [value]) and len(value) <= shape.metadata.get(
            "max", 16_384
        )


def calib_aws(*words):
    return CliRunner().invoke(main, ["aws", "--region", REGION, *words], catch_exceptions=False)


def left():
    return [(each["kind"], each["about"]) for each in json.loads(calib_aws("--json").stdout)["found"]]


def booting(project, asked=None):
    if not shutil.which("curl"):
        pytest.skip("there is no curl")

    def on_launch(launch):
        def run():
            said = cloud.boot(launch["script"], project.folder / launch["id"])
            (asked if asked is not None else []).extend(said)

        threading.Thread(target=run, daemon=True).start()

    return on_launch


def end(launch):
    boto3.Session().client("ec2", REGION).terminate_instances(InstanceIds=[launch["id"]])


def test_an_instance_is_planned_tagged_given_a_deadline_priced_and_removed(project, front):
    front.on_launch = booting(project, asked := [])
    built = project.build(target(more='time_limit = 5 min, setup = "export TELLTALE=1"'), *YES)
    assert built.exit_code == 0 and project.result("t")["parameters"]["cores"]["value"] >= 1
    assert "$0.2500  AWS" in built.stderr and "the most that it can cost is $0.19" in built.stderr
    place, (launch,) = project.result("t")["provenance"]["place"], front.launches
    assert (place["price"], place["instance"], place["zone"][:-1]) == (SYNTHETIC_PRICE, NATIVE, REGION)
    assert asked[0] == "shutdown -h +15" and launch["InstanceInitiatedShutdownBehavior"] == "terminate"
    tagged = {held for key, held in launch.items() if key.endswith(".ResourceType")}
    assert (
        tagged == {"instance", "volume", "network-interface"} and "synthetic-secret" not in launch["script"]
    )
    assert "shutdown" in (project.folder / launch["id"] / "cloud/scripts/per-boot/calib").read_text()
    assert (
        left() == [("bucket", "0 files")]
        and leaks(project.out, Account().id(REGION), "Signature", project.folder) == []
    )
    front.calls.clear()
    assert project.build(target(more='setup = "export TELLTALE=1"')).exit_code == 0 and not front.calls


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ((), "--yes --budget 0.60"),
        (("--budget", "5"), "consent"),
        (("--yes", "--budget", "0.5"), "over the budget"),
    ],
)
def test_nothing_starts_without_consent_or_past_the_budget(project, front, flags, said):
    built = project.build(target("a") + target("b"), *flags)
    assert built.exit_code == 2 and said in built.stderr and not front.launches and not front.calls["PUT"]


def test_yes_needs_a_budget(project, front):
    assert project.build(target(), "--yes").exit_code == 2 and not front.calls


def test_with_no_price_nothing_starts_and_a_low_one_in_the_spec_does_not_lower_the_ceiling(project, front):
    assert "$0.2500  AWS" in project.build(target(more="price = 0.001")).stderr
    denied = Response(json.dumps({"__type": "AccessDeniedException", "message": "no"}), 400)
    front.failures["GetProducts"] = [denied] * 9
    built = project.build(target(), *YES)
    assert built.exit_code == 3 and "a `price` in the spec" in built.stderr and not front.launches
    assert "$0.5000  the spec" in project.build(target(more="price = 0.5")).stderr


def test_throttling_is_waited_out_and_a_spot_instance_has_the_spot_price(project, front):
    front.on_launch = booting(project)
    for action in ("RunInstances", "DescribeInstances"):
        front.failures[action] = [ec2_error(503, "RequestLimitExceeded")]
    assert project.build(target(more="spot = true"), *YES).exit_code == 0
    (launch,) = front.launches
    assert float(launch["InstanceMarketOptions.SpotOptions.MaxPrice"]) == SYNTHETIC_PRICE
    assert project.result("t")["provenance"]["place"]["price_source"].startswith("AWS spot price")


def test_no_capacity_and_a_type_without_linux_cost_only_their_own_targets(project, front, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    front.on_launch, front.failures["RunInstances"] = (
        booting(project),
        [ec2_error(500, "InsufficientInstanceCapacity")],
    )
    built = project.build(
        target("full") + target("odd", instance="mac2.metal") + target(), *YES, "--jobs", "1"
    )
    assert (
        built.exit_code == 3 and "in another region" in built.stderr and "'odd' was not built" in built.stderr
    )
    assert project.result("t") and left() == [("bucket", "0 files")]


@pytest.mark.parametrize(
    ("reason", "said"),
    [
        ("Server.SpotInstanceTermination", "took the spot instance back"),
        ("Client.InstanceInitiatedShutdown", "shut down with no results"),
    ],
)
def test_an_instance_that_ends_early_says_why_and_is_not_replaced_unasked(project, front, reason, said):
    model = boto3.Session().client("ec2", REGION).meta.service_model
    assert reason in model.shape_for("StateReason").members["Message"].documentation
    front.reason, front.on_launch = reason, end
    built = project.build(target(more="spot = true"), *YES)
    assert built.exit_code == 1 and said in built.stderr and len(front.launches) == 1


def test_after_a_crash_the_instance_is_picked_up_with_no_new_consent(project, front):
    project.signal(target(), lambda: front.launches, signal.SIGKILL, YES)
    assert [kind for kind, _ in left()] == ["instance", "bucket"]
    booting(project)(front.launches[0])
    assert project.build(target()).exit_code == 0 and len(front.launches) == 1


def test_results_that_cannot_be_fetched_stay_for_the_next_build(project, front, monkeypatch):
    def refuse(*_):
        raise MissingTool("a synthetic refusal")

    front.on_launch = booting(project)
    with monkeypatch.context() as patch:
        patch.setattr(remote.Ec2Place, "fetch", refuse)
        assert "the next build picks it up" in project.build(target(), *YES).stderr
    assert project.build(target()).exit_code == 0 and len(front.launches) == 1


def test_no_instance_starts_beside_one_that_cannot_be_stopped(project, front):
    project.interrupt(target(), lambda: front.launches, limits=RemoteLimits(budget=5, agreed=True))
    front.failures["TerminateInstances"] = [ec2_error(403, "UnauthorizedOperation")]
    built = project.build(target(more='flags = "-g"'), *YES)
    assert built.exit_code == 3 and "may be left" in built.stderr and len(front.launches) == 1


def in_minutes(minutes):
    return (datetime.now(timezone.utc) + timedelta(minutes=minutes, seconds=59)).isoformat()


@pytest.mark.parametrize("in_file", [False, True])
@pytest.mark.parametrize(
    ("minutes", "status", "said"),
    [
        (None, 3, "do not say when they expire"),
        (-5, 3, "expire"),
        (45, 3, "expire in 45 min, and the job may need 50"),
        (55, 2, "for want of consent"),
    ],
)
def test_nothing_is_offered_unless_a_session_outlasts_the_job(
    project, front, monkeypatch, in_file, minutes, status, said
):
    keys = {"AWS_ACCESS_KEY_ID": "ASIASYNTHETIC", "AWS_SECRET_ACCESS_KEY": "a", "AWS_SESSION_TOKEN": "b"}
    if in_file:
        (file := project.folder / "keys").write_text(
            "[p]\n" + "".join(f"{k} = {v}\n" for k, v in keys.items())
        )
        keys = {"AWS_SHARED_CREDENTIALS_FILE": str(file)}
    with monkeypatch.context() as patch:
        for name, value in (
            keys | ({"AWS_CREDENTIAL_EXPIRATION": in_minutes(minutes)} if minutes else {})
        ).items():
            patch.setenv(name, value)
        built = project.build(target(more='profile = "p"' * in_file))
    assert built.exit_code == status and said in built.stderr, built.stderr


def test_a_session_that_has_run_low_is_renewed_for_the_next_job_or_that_does_not_start(
    project, front, monkeypatch
):
    def hand_out(key, minutes):
        keys = {"AccessKeyId": key, "SecretAccessKey": "a", "SessionToken": "b"}
        (project.folder / "keys").write_text(
            json.dumps({"Version": 1, **keys, "Expiration": in_minutes(minutes)})
        )

    (project.folder / "config").write_text(f"[profile p]\ncredential_process = cat {project.folder}/keys\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(project.folder / "config"))
    hand_out("ASIAOLD", 40)
    chosen = place(profile="p")
    with pytest.raises(MissingTool) as refusal:
        chosen.submit(Job("early", "t"), b"")
    assert "below 20 min" in refusal.value.remedy and not front.launches and not front.calls["PUT"]
    hand_out("ASIANEW", 60)
    chosen.submit(Job("late", "t"), b"")
    assert front.launches[0]["script"].count("X-Amz-Credential=ASIANEW") == 2


def test_an_expiry_that_is_no_time_is_named(front, monkeypatch):
    with (
        monkeypatch.context() as patch,
        pytest.raises(BadInput, match="AWS_CREDENTIAL_EXPIRATION is not a time"),
    ):
        patch.setenv("AWS_CREDENTIAL_EXPIRATION", "2030-01-31 18:00")
        place().quote()


@pytest.mark.parametrize(
    ("runtime", "installed"), [("docker", ["docker"]), ("podman", ["spal-release", "podman"])]
)
def test_only_a_runtime_that_amazon_linux_lacks_turns_on_its_extra_packages(
    project, front, runtime, installed
):
    script = place(container="gcc", runtime=runtime)._boot_script(Job("1", "t"), "a=b")
    lacking = script.replace(f"command -v {runtime} ", "false ").partition("\ncurl ")[0]
    asked = cloud.boot(lacking, project.folder)
    assert [line.split()[-1] for line in asked if line.startswith("dnf")] == installed


def test_an_image_with_a_licence_is_refused(front):
    licensed = {"Images": [{"ImageId": "ami-0123abcd", "UsageOperation": "RunInstances:0010"}]}
    stubber = Stubber((region := Region(Account(), REGION)).clients.ec2)
    stubber.add_response("describe_images", licensed)
    with stubber, pytest.raises(BadInput, match="fees of its own"):
        offers.image(region, "ami-0123abcd", "")


def test_results_that_hold_something_else_are_refused(project, front):
    def answer(launch):
        address = launch["script"].split()[-1].strip("'")
        urlopen(Request(address, b"no archive", {"Content-Type": "text/plain"}, method="PUT")).close()

    front.on_launch = answer
    built = project.build(target(), *YES)
    assert built.exit_code == 1 and "what came back is refused" in built.stderr and not project.result("t")


def place(kind="cpu", opener=None, **settings):
    return (opener or remote.opener())({"instance": NATIVE, "region": REGION, **settings}, kind)


def test_jobs_on_later_pages_are_followed_listed_and_removed(front):
    front.page_size, opener = 5, remote.opener()
    jobs = [Job(f"paged{number}", "t", since=time.time() - 600) for number in range(7)]
    for job in jobs:
        place(opener=opener).submit(job, b"")
    assert {place(opener=opener).state(job).phase for job in jobs} == {"running"}
    assert left()[7:] == [("bucket", "7 files")]
    assert calib_aws("--remove").exit_code == 2 and len(left()) == 8
    assert calib_aws("--remove", "--yes").exit_code == 0 and left() == []


def test_an_instance_that_outlives_its_deadline_has_timed_out(front):
    place().submit(job := Job("late", "t", since=time.time() - 3600), b"")
    assert place().state(job).phase == "timed out"


@pytest.mark.parametrize(
    ("kind", "instance", "arch", "image"),
    [
        ("cpu", "c7g.large", "aarch64", "al2023-ami-kernel-default-arm64"),
        ("cpu", "t3.micro", "x86_64", "al2023-ami-kernel-default-x86_64"),
        ("cuda", "p5.48xlarge", "sm_90a", "nvidia-driver"),
    ],
)
def test_the_type_decides_the_architecture_and_the_image(front, kind, instance, arch, image):
    chosen = place(kind, instance=instance)
    chosen.submit(job := Job(instance.replace(".", ""), "t"), b"")
    assert chosen.architecture() == arch and image in front.parameters[-1]
    assert chosen.cited(job).get("cards") == (8 if kind == "cuda" else None)
    assert ("CreditSpecification.CpuCredits" in front.launches[-1]) == instance.startswith("t3")


def test_no_client_falls_back_to_aws_or_to_the_metadata_service(served, monkeypatch):
    """Nothing is sent: the clients are only made."""
    monkeypatch.delenv("AWS_EC2_METADATA_DISABLED")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "synthetic")
    monkeypatch.setenv("AWS_ENDPOINT_URL_EC2", served[1]["AWS_ENDPOINT_URL"])
    account = Account()
    with pytest.raises(MissingTool, match="s3 would still go to AWS"):
        account.clients(REGION)
    providers = account._session._session.get_component("credential_provider").providers
    assert "iam-role" not in [each.METHOD for each in providers]
