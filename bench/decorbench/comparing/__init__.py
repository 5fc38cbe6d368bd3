"""Runs set against each other: a comparison of two, the nightly gate, and the trend over many."""
