"""What a back end adds to the language: the module `language` of its folder."""

from collections.abc import Mapping
from functools import cache
from typing import Protocol, cast

from calib.core.checked_spec import Target
from calib.core.discovery import member, members
from calib.core.signature import Argument, MethodSignature

REPORTED = "reported"  # the method that runs nothing: its value is the system's, and is labelled so


class Language(Protocol):
    def facts(self) -> Mapping[str, str]:
        """The unit of each figure that the system or the driver may report."""

    def methods(self) -> tuple[MethodSignature, ...]:
        """Those that run a benchmark."""

    def counters(self) -> Mapping[str, str]:
        """The unit of each metric that `expect counter` can name."""

    def default_arch(self) -> str:
        """That of a target which names none. Empty if only a device can say."""


def kinds() -> list[str]:
    return members("backends", "language")


def language(kind: str) -> Language:
    return cast(Language, member("backends", kind, "language"))


@cache
def method_signatures(kind: str) -> Mapping[str, MethodSignature]:
    facts = language(kind).facts()
    fact = Argument("fact", "word", choices=tuple(facts))
    reported = MethodSignature(REPORTED, kind, "", (fact,), unit_by="fact", units=facts)
    return {each.name: each for each in (*language(kind).methods(), reported)}


def arch_of(target: Target) -> str:
    """Empty if only a device can say."""
    if target.loaded:
        return target.loaded.target.arch
    return str(target.options.get("arch") or language(target.kind).default_arch())
