import pytest

from calib.spec import SpecErrors, limits

HUNDRED = "[" + ", ".join(map(str, range(100))) + "]"


def doubling(first, twice):
    loops = "".join(f"for v{n + 1} in [{twice.replace('@', f'v{n}')}] {{" for n in range(25))
    return f"for v0 in [{first}] {{{loops}" + "}" * 26


TOO_MUCH = {
    "bytes": ("#" * limits.TEXT_BYTES, "2 MiB in all"),
    "statements": ("check 1 < 2\n" * limits.STATEMENTS, "50,000 statements"),
    "words": ("for x in [" + "1," * limits.TERMS + "] {}", "400,000 words"),
    "brackets": ("derive x = " + "(" * 100_000, "nest 32 deep"),
    "blocks": ("for x in [1] {" * 1000, "nest 32 deep"),
    "long-sum": ("derive x = 1" + " + 1" * 100_000, "an expression may hold 200"),
    "negations": ("derive x = " + "-" * 100_000 + "1", "an expression may hold 200"),
    "loops": ("".join(f"for v{n} in {HUNDRED} {{" for n in range(9)) + "}" * 9, "50,000 statements"),
    "doubled-expression": (doubling("1", "@ + @"), "an expression may hold 200"),
    "doubled-string": (doubling('"a"', '"${@}${@}"'), "a string may be 2,000"),
    "doubled-name": (doubling("a", "${@}${@}"), "may be 100 bytes"),
    "accented-name": (f"derive {'é' * 51} = 1", "may be 100 bytes"),
    "number": (f"derive x = {'9' * 5000}", "may be 100 bytes"),
    "targets": (
        f"for a in {HUNDRED} {{ for b in [x, y, z] {{ target ${{b}}${{a}} = cpu() }} }}",
        "256 targets",
    ),
    "lines-by-targets": (
        f"for a in {HUNDRED} {{ target t${{a}} = cpu()  for b in {HUNDRED} {{ check a < b }} }}",
        "once for every target",
    ),
    "emits": (
        f'for a in {HUNDRED} {{ for b in {[*range(11)]} {{ emit gem5(name = "e${{a}}_${{b}}") }} }}',
        "a target may have 1,024 emits, and 'host' has 1,100",
    ),
    "emits-by-targets": (
        f'for a in {[*range(45)]} {{ target t${{a}} = cpu()  emit gem5(name = "e${{a}}") }}',
        "2,048 emits, counting each once for every target, and this has 2,070",
    ),
    "measures": (
        f"for a in {HUNDRED} {{ for b in {[*range(21)]} {{ measure m${{a}}_${{b}} {{ method clock() }} }} }}",
        "2,048 measures",
    ),
    "powers": (
        "derive p0 = 1 B" + "".join(f" derive p{n + 1} = p{n} * p{n}" for n in range(99)),
        "power over 9",
    ),
}


@pytest.mark.parametrize(("text", "limit"), TOO_MUCH.values(), ids=TOO_MUCH)
def test_a_spec_past_a_limit_gets_one_short_error_that_states_it(specs, text, limit):
    printed = specs.messages(f"target host = cpu()\n{text}")
    assert limit in printed
    assert printed.count("error:") == 1
    assert len(printed) < 500


def test_a_sweep_of_a_thousand_what_ifs_is_accepted(specs):
    emit = 'emit gem5(name = "e${a}_${b}")'
    assert len(specs.host(f"for a in {HUNDRED} {{ for b in {[*range(10)]} {{ {emit} }} }}").emits) == 1000


def test_the_shipped_libraries_do_not_count_against_many_targets(specs, monkeypatch):
    monkeypatch.setattr(limits, "TERMS", 300)
    assert specs.host(f"use cpu  for a in {HUNDRED} {{ target t${{a}} = cpu() }}").definitions


def test_a_chain_of_files_is_limited(specs):
    for number in range(limits.FILES):
        specs.write(f"{number}.cal", f'use "{number + 1}.cal"')
    specs.write(f"{limits.FILES}.cal", "")
    assert "made of 100 files" in specs.messages('use "0.cal"')


def test_the_longest_expression_in_the_deepest_nest_is_accepted(specs):
    loops = "".join(f"for v{n} in [1] {{" for n in range(limits.NESTING))
    host = specs.host(f"derive one = 1 KiB {loops} derive x: B = {'-' * 199}one {'}' * limits.NESTING}")
    assert specs.value(host.definitions["x"].formula, one=(1, "KiB")) == -1024


def test_a_long_chain_written_backward_is_put_in_order(specs):
    lines = [f"derive d{n + 1} = d{n} * 2" for n in reversed(range(1500))]
    definitions = specs.host("\n".join([*lines, "derive d0 = 1 KiB"])).definitions
    assert list(definitions) == [f"d{n}" for n in range(1501)]
    assert definitions["d1500"].unit == "KiB"


def test_a_long_cycle_is_one_short_error(specs):
    lines = [f"derive d{n} = d{(n + 1) % 2000}" for n in range(2000)]
    printed = specs.messages("\n".join(["target host = cpu()", *lines]))
    assert "d0 -> d1 -> d2 -> d3 -> ... -> d1997 -> d1998 -> d1999 -> d0" in printed
    assert printed.count("error:") == 1


@pytest.mark.parametrize("line", ["derive x{0} = y{0}", "derive x{0} = = 1"])
def test_errors_stop_at_a_cap(specs, line):
    with pytest.raises(SpecErrors) as raised:
        specs.host("\n".join(line.format(n) for n in range(1000)))
    assert len(raised.value.errors) == limits.MESSAGES
    assert raised.value.render().endswith("stopped after 50 errors")
    assert raised.value.exit_status == 2
