"""Emulated machines and reference programs for the suites and benchmarks."""
