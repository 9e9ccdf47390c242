"""What an instance type is, which image it boots, and what it costs."""

import json
from dataclasses import dataclass
from datetime import datetime, timezone

from calib.core.errors import BadInput
from calib.places.aws.clients import Clients, calling, pages

ARCHITECTURES = {"x86_64": "x86_64", "arm64": "aarch64"}
PLAIN_IMAGE = "/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-{}"
GPU_IMAGE = "/aws/service/deeplearning/ami/{}/base-oss-nvidia-driver-gpu-amazon-linux-2023/latest/ami-id"
# By the names that EC2 gives them. Compute capabilities are from developer.nvidia.com/cuda-gpus.
CARDS = {
    "A100": "sm_80",
    "A10G": "sm_86",
    **dict.fromkeys(("L4", "L40S"), "sm_89"),
    **dict.fromkeys(("H100", "H200"), "sm_90a"),
    "B200": "sm_100a",
    "B300": "sm_103a",
}
PLAIN_LINUX = {
    "operatingSystem": "Linux",
    "tenancy": "Shared",
    "preInstalledSw": "NA",
    "capacitystatus": "Used",
    "marketoption": "OnDemand",
}


@dataclass(frozen=True)
class InstanceType:
    """`processor` is EC2's word for the architecture."""

    processor: str
    card: str
    cards: int
    burstable: bool


@dataclass(frozen=True)
class Image:
    """`disks` are gigabytes by device name."""

    id: str
    disks: tuple[tuple[str, int], ...]


def instance_type(clients: Clients, name: str) -> InstanceType:
    found = pages(clients.ec2, "describe_instance_types", "InstanceTypes", InstanceTypes=[name])
    supported = found[0]["ProcessorInfo"]["SupportedArchitectures"] if found else ()
    processor = next((each for each in ARCHITECTURES if each in supported), None)
    if processor is None:
        raise BadInput(f"{name} is no x86-64 or Graviton type of this region")
    gpus = [
        each for each in found[0].get("GpuInfo", {}).get("Gpus", ()) if each.get("Manufacturer") == "NVIDIA"
    ]
    return InstanceType(
        processor,
        gpus[0]["Name"] if gpus else "",
        sum(each.get("Count", 1) for each in gpus),
        found[0].get("BurstablePerformanceSupported", False),
    )


def image(clients: Clients, named: str, processor: str, for_gpu: bool) -> Image:
    with calling():
        parameter = (GPU_IMAGE if for_gpu else PLAIN_IMAGE).format(processor)
        chosen = named or clients.ssm.get_parameter(Name=parameter)["Parameter"]["Value"]
        found = clients.ec2.describe_images(ImageIds=[chosen])["Images"]
    if not found:
        raise BadInput(f"this region has no image {chosen}")
    if found[0].get("ProductCodes") or found[0].get("UsageOperation", "RunInstances") != "RunInstances":
        raise BadInput(
            f"{chosen} has fees of its own, which no budget here counts", "name a plain Linux image"
        )
    disks = (each for each in found[0].get("BlockDeviceMappings", ()) if "Ebs" in each)
    return Image(chosen, tuple((each["DeviceName"], each["Ebs"]["VolumeSize"]) for each in disks))


def on_demand_price(clients: Clients, name: str, region: str) -> float | None:
    """In dollars an hour. Should the list have several, the highest."""
    terms = {**PLAIN_LINUX, "instanceType": name, "regionCode": region}
    filters = [{"Type": "TERM_MATCH", "Field": field, "Value": value} for field, value in terms.items()]
    products = pages(clients.pricing, "get_products", "PriceList", ServiceCode="AmazonEC2", Filters=filters)
    prices = [
        float(dimension["pricePerUnit"].get("USD", 0))
        for product in map(json.loads, products)
        for term in product.get("terms", {}).get("OnDemand", {}).values()
        for dimension in term["priceDimensions"].values()
        if dimension["unit"] == "Hrs"
    ]
    return max(prices, default=0) or None


def spot_price(clients: Clients, name: str, zone: str) -> float | None:
    history = pages(
        clients.ec2,
        "describe_spot_price_history",
        "SpotPriceHistory",
        InstanceTypes=[name],
        AvailabilityZone=zone,
        ProductDescriptions=["Linux/UNIX"],
        StartTime=datetime.now(timezone.utc),
    )
    return float(max(history, key=lambda each: each["Timestamp"])["SpotPrice"]) if history else None
