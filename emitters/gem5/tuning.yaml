# What `calib tune` turns in gem5. calib/core/knobs.py explains the fields.
# Each op class in mapping.yaml also gets two knobs: its latency and its count of units.

typed: ["l?_size", "l1?_size", "*_ways", cache_line_size]

# These have no option, and would show nothing that another probe does not.
passed_over: ["*_fp32*", "*x2_latency", "add_fp64x2_*", "div_fp64x2_*", "sqrt_fp64x2_*", "xor_i64_*", "popcnt_*",
  shift_i64_latency, "*_write_bandwidth", "*_copy_bandwidth", l3_bandwidth, "*_access_cost", "stream_*", "l2_deep_*"]

knobs:
  - {probes: [l1d_latency], options: [l1d.data_latency]}
  - {probes: [l2_latency], options: [l2.data_latency]}
  - {probes: [l3_latency], options: [l3.data_latency]}
  - {probes: [dram_latency], options: [memory.latency], slope: 3, decimals: 1}
  - {probes: [misses_in_flight], options: [l1d.mshrs], response: scales, least: 2, most: 256, after: [dram_latency]}
  - {probes: [rob_size], options: [cpu.numROBEntries], least: 16, most: 1000}
  - {probes: [load_queue_size], options: [cpu.LQEntries], least: 4, most: 1000}
  - {probes: [store_queue_size], options: [cpu.SQEntries], least: 4, most: 1000}
  - probes: [branch_mispredict_penalty]
    options: [cpu.fetchToDecodeDelay]
    most: 50
    after: [plain_code_cost, plain_integer_cost]
  - probes: [plain_code_cost]
    options: &widths
      [cpu.decodeWidth, cpu.renameWidth, cpu.dispatchWidth, cpu.issueWidth, cpu.wbWidth, cpu.commitWidth]
    response: divides
    most: 12
  - {probes: [issue_width], options: *widths, response: scales, most: 12}
  - {probes: [plain_integer_cost], options: [IntAlu.count], response: divides, most: 12}
  - {probes: [add_i64_throughput], options: [IntAlu.count], response: scales, most: 12}

# Where these differ from 2% for a latency and 5% for the rest.
tolerances: {l2_latency: 0.05, l3_latency: 0.03}

fitted:
  - {option: cpu.branchPred, values: [TAGE_SC_L_64KB, TournamentBP]}
  - {option: cpu.numIQEntries, values: ["96", "64"], ordered: true}
  - {option: l1d.prefetcher, values: [StridePrefetcher]}
  - {option: l2.prefetcher, values: [AMPMPrefetcher]}
  # A gem5 before 25.1 refuses this width, so there it is not kept.
  - {option: cpu.fetchWidth, values: ["16"], together: {cpu.fetchQueueSize: "96"}}
