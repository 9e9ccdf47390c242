"""Which entry of isa/ a core gets, and which published values then check it."""

import re
from collections import Counter
from dataclasses import replace

import pytest

from calib.backends.cpu.host import identified
from calib.backends.cpu.published import every_published_value, published_values
from calib.core.machine import Machine
from calib.isas.tables import ARCHITECTURES, architecture
from calib.pipeline.catalogue import read_spec
from calib.validate.attempt import not_yet
from calib.validate.consistency import applies

NAMES = [model.name for arch in ARCHITECTURES for model in architecture(arch).cores]


def values(identity: str, device: str = "") -> dict[str, float]:
    machine = identified("aarch64" if identity.startswith("0x") else "x86_64", identity, device, "")
    return {name: known.value.evaluate(not_yet) for name, known in published_values(machine, read_spec)}


@pytest.mark.parametrize(
    ("identity", "name", "value"),
    [
        (f"GenuineIntel 6 {0xCF}", "rob_size", 512),
        (f"GenuineIntel 6 {0xAE}", "l2_latency", 16),
        (f"GenuineIntel 6 {0xAF}", "rob_size", 256),
        (f"GenuineIntel 6 {0x97} cpu_core", "rob_size", 512),
        (f"GenuineIntel 6 {0x97} cpu_atom", "rob_size", 256),
        (f"GenuineIntel 6 {0xBE}", "issue_width", 5),
        (f"GenuineIntel 6 {0xB7} cpu_core", "mul_fp64_latency", 4),
        (f"GenuineIntel 6 {0xAA} cpu_atom", "issue_width", 6),
        (f"GenuineIntel 6 {0xBD} cpu_core", "rob_size", 576),
        (f"GenuineIntel 6 {0xC5} cpu_atom", "rob_size", 416),
        (f"GenuineIntel 6 {0xC5} cpu_lowpower", "rob_size", 256),
        (f"GenuineIntel 6 {0xB5} cpu_core", "rob_size", 512),
        ("0x41 0xd84", "fma_fp64_throughput", 4),
        ("0x41 0xd8e", "fma_fp64_throughput", 2),
        ("0xc0 0xac3", "rob_size", 208),
        ("0x61 0x022", "l1_dtlb_entries", 128),
        ("0x61 0x039", "l1_dtlb_entries", 256),
    ],
)
def test_a_core_is_held_to_its_own_values(identity: str, name: str, value: float) -> None:
    assert values(identity)[name] == value


@pytest.mark.parametrize("identity", ["GenuineIntel 6 151", "GenuineIntel 6 198", "0x61 0x000"])
def test_a_core_whose_kind_cannot_be_told_is_held_to_nothing(identity: str) -> None:
    assert values(identity) == {}


def test_a_ryzen_5_is_not_taken_for_a_zen_5() -> None:
    zen_3 = "AuthenticAMD 25 33"
    assert values(zen_3, "AMD Ryzen 5 5600X 6-Core Processor") == values(zen_3) != {}


@pytest.mark.parametrize(
    ("name", "device", "expected"),
    [("sm_90", "sm_90a", True), ("A100", "NVIDIA A100-SXM4", True), ("A10", "NVIDIA A100-SXM4", False)],
)
def test_a_name_may_have_a_suffix_but_no_further_digit(name: str, device: str, expected: bool) -> None:
    assert applies(replace(every_published_value(read_spec)[0][1], device=name), [device]) is expected


def test_zen_5_is_held_to_no_load_queue() -> None:
    assert values("AuthenticAMD 26 2").keys() & {"load_queue_size", "rob_size"} == {"rob_size"}


def test_no_identity_has_two_entries() -> None:
    kinds = ("", " cpu_core", " cpu_atom", " cpu_lowpower")
    intel = [f"GenuineIntel 6 {model}{kind}" for model in range(256) for kind in kinds]
    arm = [f"{maker} {part:#05x}" for maker in ("0x41", "0x61", "0xc0") for part in range(4096)]
    for arch, identities in (("x86_64", intel), ("aarch64", arm)):
        patterns = [re.compile(model.id) for model in architecture(arch).cores]
        hits = Counter(each for pattern in patterns for each in identities if pattern.fullmatch(each))
        assert max(hits.values()) == 1


def test_every_published_value_names_a_listed_core() -> None:
    assert {
        known.device for _, known in every_published_value(read_spec) if not applies(known, NAMES)
    } == set()


def test_no_core_catches_the_value_of_another_beside_its_own() -> None:
    for core in NAMES:
        found = Counter(name for name, _ in published_values(Machine("", "", frozenset(), core), read_spec))
        assert (core, [name for name, count in found.items() if count > 1]) == (core, [])
