"""Runs a workload under perf or Valgrind."""
