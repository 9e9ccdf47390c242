"""What an instance type is, which image it boots, and what it costs."""

import json
from dataclasses import dataclass
from datetime import datetime, timezone

from calib.core.errors import BadInput
from calib.places.aws.clients import calling, pages
from calib.places.aws.region import Region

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


def instance_type(region: Region, name: str, card_maker: str) -> InstanceType:
    """Only the cards of that maker are counted."""
    found = pages(region.clients.ec2, "describe_instance_types", "InstanceTypes", InstanceTypes=[name])
    supported = found[0]["ProcessorInfo"]["SupportedArchitectures"] if found else ()
    # The other names are of 32-bit modes, and of Macs.
    processor = next((each for each in supported if each.endswith("64")), None)
    if processor is None:
        raise BadInput(f"{name} is no instance type of this region that runs 64-bit Linux")
    gpus = [
        each for each in found[0].get("GpuInfo", {}).get("Gpus", ()) if each.get("Manufacturer") == card_maker
    ]
    card, cards = gpus[0]["Name"] if gpus else "", sum(each.get("Count", 1) for each in gpus)
    return InstanceType(processor, card, cards, found[0].get("BurstablePerformanceSupported", False))


def image(region: Region, named: str, parameter: str) -> Image:
    """The one that is `named`, or else the one that AWS's `parameter` names."""
    with calling():
        chosen = named or region.clients.ssm.get_parameter(Name=parameter)["Parameter"]["Value"]
        found = region.clients.ec2.describe_images(ImageIds=[chosen])["Images"]
    if not found:
        raise BadInput(f"this region has no image {chosen}")
    if found[0].get("ProductCodes") or found[0].get("UsageOperation", "RunInstances") != "RunInstances":
        raise BadInput(
            f"{chosen} has fees of its own, which no budget here counts", "name a plain Linux image"
        )
    disks = (each for each in found[0].get("BlockDeviceMappings", ()) if "Ebs" in each)
    return Image(chosen, tuple((each["DeviceName"], each["Ebs"]["VolumeSize"]) for each in disks))


def on_demand_price(region: Region, name: str) -> float | None:
    """In dollars an hour. Should the list have several, the highest."""
    terms = {**PLAIN_LINUX, "instanceType": name, "regionCode": region.name}
    filters = [{"Type": "TERM_MATCH", "Field": field, "Value": value} for field, value in terms.items()]
    pricing = region.clients.pricing
    products = pages(pricing, "get_products", "PriceList", ServiceCode="AmazonEC2", Filters=filters)
    prices = [
        float(dimension["pricePerUnit"].get("USD", 0))
        for product in map(json.loads, products)
        for term in product.get("terms", {}).get("OnDemand", {}).values()
        for dimension in term["priceDimensions"].values()
        if dimension["unit"] == "Hrs"
    ]
    return max(prices, default=0) or None


def spot_price(region: Region, name: str, zone: str) -> float | None:
    history = pages(
        region.clients.ec2,
        "describe_spot_price_history",
        "SpotPriceHistory",
        InstanceTypes=[name],
        AvailabilityZone=zone,
        ProductDescriptions=["Linux/UNIX"],
        StartTime=datetime.now(timezone.utc),
    )
    return float(max(history, key=lambda each: each["Timestamp"])["SpotPrice"]) if history else None
