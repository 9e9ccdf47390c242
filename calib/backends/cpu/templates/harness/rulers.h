// The two loops that every sample is read against. Both are proved like any kernel.
{% from "kernel.j2" import kernel, timed_loop, repeat with context %}
enum { CHAIN_ADDS = {{ chain_adds }}, PROBE_NOPS = {{ probe_nops }} };
static const double PROBE_SLACK = {{ asm.table.probe_slack }};

// One cycle for each add. It adds a register, because new cores fold chains of constants.
{% call kernel("add_chain") %}
  {% call timed_loop() %}
    {% call repeat(chain_adds) %}
      {{ asm.add(r[0], r[1]) }}
    {% endcall %}
  {% endcall %}
{% endcall %}

// Runs at the core's full width, unless another thread shares the core.
{% call kernel("neighbour_probe") %}
  {% call timed_loop() %}
    {% call repeat(probe_nops) %}
      {{ asm.nop() }}
    {% endcall %}
  {% endcall %}
{% endcall %}
