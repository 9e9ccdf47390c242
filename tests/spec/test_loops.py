def test_a_variable_splices_into_names_and_strings_but_leaves_keys_and_units_alone(specs):
    host = specs.host("""
        for op in [add_i64, mul_i64,] {
            measure ${op}_throughput: op/cycle {
                method throughput(op = op)  known 1 op/cycle from "on ${op}"
            }
        }
    """)
    measure = host.definitions["mul_i64_throughput"]
    assert list(host.definitions) == ["add_i64_throughput", "mul_i64_throughput"]
    assert (measure.unit, measure.arguments, measure.known[0].source) == (
        "op/cycle",
        {"op": "mul_i64"},
        "on mul_i64",
    )


def test_an_item_that_is_an_expression_keeps_its_brackets(specs):
    host = specs.host("for name, value in [(a, 1 + 2), (b, a - 1)] { derive name = 2 * value }")
    assert specs.value(host.definitions["a"].formula) == 6
    assert host.definitions["b"].formula.text == "2 * (a - 1)"


def test_numbers_and_quantities_splice_into_names_and_quantities(specs):
    host = specs.host("""
        for n, unit in [(8, KiB)] { derive a${n}: unit = ${n} MiB + ${n}KiB + 1 ${unit} }
        for size in [16 KiB] { derive b_${size} = size }
    """)
    values = {name: specs.value(held.formula) for name, held in host.definitions.items()}
    assert values == {"a8": 8201, "b_16KiB": 16}


def test_loops_nest_hold_targets_and_work_in_blocks(specs):
    targets = specs.targets("""
        for core in [0, 1] { for arch in [x86_64, aarch64] {
            target ${arch}_${core} = cpu(core = core, arch = arch) {
                for size in [1 MB, 2 MB] { emit gem5(name = "l2_${size}", l2_size = size) }
            }
        } }
    """)
    assert list(targets) == ["x86_64_0", "aarch64_0", "x86_64_1", "aarch64_1"]
    assert targets["aarch64_1"].options == {"core": 1, "arch": "aarch64"}
    assert [emit.folder for emit in targets["x86_64_0"].emits] == ["gem5-l2_1MB", "gem5-l2_2MB"]


def test_a_variable_can_name_a_target_a_library_or_a_file(specs):
    specs.write("facts.cal", "assume l3_ways = 8")
    host = specs.host("""
        for part in [cpu.memory, "facts.cal"] { use part }
        for machine in [host] { derive size = machine.l2_size }
    """)
    assert specs.value(host.definitions["l3_ways"].formula) == 8
    assert host.definitions["size"].formula.text == "host.l2_size"


def test_a_splice_outside_any_loop_is_ordinary_text_in_a_string(specs):
    host = specs.host(r'assume l3_ways = 8 from "${HOME} $(date) \"quoted\" C:\docs # no comment"')
    assert host.definitions["l3_ways"].source == r'${HOME} $(date) "quoted" C:\docs # no comment'
