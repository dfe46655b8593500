"""Timings and ranking quality beside other engines. `python -m benchmarks --help` lists them."""
