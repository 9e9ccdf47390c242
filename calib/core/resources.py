"""Finds the data folders, which sit beside the package in a checkout and inside it in a wheel."""

from pathlib import Path
from typing import Any, Literal

PACKAGE = Path(__file__).resolve().parent.parent


def data_folder(name: Literal["grammars", "isa", "emitters"]) -> Path:
    in_checkout = PACKAGE.parent / name
    return in_checkout if (PACKAGE.parent / "grammars" / "cal.lark").is_file() else PACKAGE / "data" / name


def read_yaml(path: Path) -> Any:
    import yaml

    # The C loader is ten times as fast, and `calib check` reads these tables on every start.
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    return yaml.load(path.read_text(encoding="utf-8"), Loader=loader)
