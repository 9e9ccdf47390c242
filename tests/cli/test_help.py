"""Every command explains itself, with examples that are true."""

import click
import pytest
from click.testing import CliRunner

from calib.cli import COMMANDS, main
from tests.cli.command_lines import calib_calls, command_named, every_command, options_of, parse


def help_of(*words):
    result = CliRunner().invoke(main, [*words, "--help"], terminal_width=78)
    assert result.exit_code == 0
    return result.stdout


@pytest.mark.parametrize("words", [(), *((name,) for name in COMMANDS)], ids=" ".join)
def test_help_ends_with_examples_that_parse(words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.c").touch()
    lines = help_of(*words).partition("\n  Examples:\n")[2].splitlines()
    assert {len(line) - len(line.lstrip()) for line in lines} == {4}
    calls = [call for line in lines for call in calib_calls(line)]
    assert any(tuple(call[: len(words)]) == words for call in calls)
    for call in calls:
        parse(call)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_has_help_and_names_its_value(name):
    command = command_named(name)
    assert not isinstance(command, click.Group), "its subcommands need these tests too"
    assert [flag for flag, option in options_of(command).items() if not option.help or option.hidden] == []
    assert " TEXT " not in help_of(name)


def test_the_list_of_commands_cuts_no_summary_short():
    listed = help_of().partition("Commands:\n")[2].partition("\n\n")[0].splitlines()
    assert [line.split()[0] for line in listed] == list(COMMANDS)
    assert [line for line in listed if line.endswith("...")] == []


@pytest.mark.parametrize("line", ["calib biuld a.cal", "calib build a.cal --fast", "calib pack a.cal"])
def test_a_wrong_example_would_not_parse(line):
    with pytest.raises(click.UsageError):
        parse(*calib_calls(line))


def test_a_flag_takes_a_value_in_every_command_or_in_none():
    switches = {}
    for command in every_command().values():
        for flag, option in options_of(command).items():
            assert switches.setdefault(flag, option.is_flag) == option.is_flag, f"{command.name} {flag}"
