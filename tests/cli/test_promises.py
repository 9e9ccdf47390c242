"""What programs and Makefiles may rely on. promised.yaml may gain lines, and never loses or changes one."""

import dataclasses
import inspect
import re
import typing
from pathlib import Path

import click
import pytest
import yaml

import calib
from tests.cli.command_lines import command_named, options_of

PROMISED = yaml.safe_load(Path(__file__).with_name("promised.yaml").read_text())


def usage(parameter):
    """All that a caller can depend on, but for the choices."""
    said = {
        "values": 0 if getattr(parameter, "is_flag", False) else parameter.nargs,
        "required": parameter.required,
        "repeats": parameter.multiple,
    }
    if type(parameter.default) in (str, int, float) and parameter.default != "":
        said["default"] = parameter.default
    return {key: value for key, value in said.items() if value is not False}


def assert_kept(promise, parameter):
    promise, now = dict(promise), usage(parameter)
    assert set(promise.pop("choices", ())) <= set(getattr(parameter.type, "choices", ()))
    assert promise.pop("required", False) or not parameter.required
    assert {key: now.get(key) for key in promise} == promise


@pytest.mark.parametrize("name", PROMISED["commands"])
def test_a_command_keeps_its_flags_and_arguments_and_requires_no_more(name):
    command, flags = command_named(name), dict(PROMISED["commands"][name])
    promised_arguments, options = flags.pop("arguments"), options_of(command)
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    assert set(flags) <= set(options) and len(promised_arguments) <= len(arguments)
    kept = [*zip(promised_arguments, arguments, strict=False), *((flags[f], options[f]) for f in flags)]
    for promise, parameter in kept:
        assert_kept(promise, parameter)
    assert [each for each in command.params if each.required and each not in [p for _, p in kept]] == []


def written(annotation):
    """Without the modules, which may change. To a type checker, `float` already admits an int."""
    text = re.sub(r"\b(?:\w+\.)+(?=\w)", "", inspect.formatannotation(annotation))
    return text.replace("int | float", "float")


def parameters_of(function):
    return [
        f"{'*' * (each.kind is each.KEYWORD_ONLY)}{each.name}: {written(each.annotation)}"
        + f" = {each.default!r}" * (each.default is not each.empty)
        for each in inspect.signature(function).parameters.values()
    ]


def test_the_names_stay_and_no_other_is_offered():
    assert set(PROMISED["names"]) <= set(calib.__all__) == set(dir(calib))
    assert all(hasattr(calib, name) for name in calib.__all__)


@pytest.mark.parametrize("name", PROMISED["functions"])
def test_a_function_keeps_its_signature_and_gains_only_optional_keywords(name):
    function, promise = getattr(calib, name), PROMISED["functions"][name]
    now = parameters_of(function)
    assert [each for each in now if each[0] != "*"] == [each for each in promise["takes"] if each[0] != "*"]
    assert set(promise["takes"]) <= set(now)
    assert all(" = " in each for each in set(now) - set(promise["takes"]))
    assert written(inspect.signature(function).return_annotation) == promise["gives"]


def records_within(kind, found):
    if dataclasses.is_dataclass(kind) and kind.__name__ not in found:
        hints = found[kind.__name__] = typing.get_type_hints(kind)
        for hint in hints.values():
            records_within(hint, found)
    for inner in typing.get_args(kind):
        records_within(inner, found)
    return found


@pytest.mark.parametrize("name", PROMISED["records"])
def test_a_result_keeps_its_fields_and_their_types(name):
    hints = records_within(calib.Calibration, {})[name]
    assert {key: written(hints[key]) for key in PROMISED["records"][name]} == PROMISED["records"][name]


def test_failures_keep_their_kinds_and_exit_statuses(tmp_path):
    assert [kind.exit_status for kind in (calib.CalibError, calib.BadInput, calib.MissingTool)] == [1, 2, 3]
    assert issubclass(calib.MissingTool, calib.CalibError)
    with pytest.raises(calib.CalibError) as caught:
        calib.load(tmp_path)
    assert isinstance(caught.value, calib.BadInput)
    assert ("calibration.json" in caught.value.cause, caught.value.remedy) == (True, "")


def test_calibrate_builds_only_the_targets_that_it_is_given(tmp_path):
    (tmp_path / "two.cal").write_text(
        'target a = cpu()\ntarget big = cpu()\nassume l2_ways = 8 from "a test"'
    )
    assert list(calib.calibrate(tmp_path / "two.cal", tmp_path, targets="big")) == ["big"]
