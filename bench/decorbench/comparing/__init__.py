"""Compares runs: two with each other, one with its baseline in the gate, or many as a history."""
