"""Timings beside the fastest peers, and the shipped model's accuracy: `python -m benchmarks`."""
