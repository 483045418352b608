"""Benchmarks: each module here, but for the harness, has a run() that yields its figures."""
