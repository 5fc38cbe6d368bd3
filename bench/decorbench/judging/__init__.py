"""Turns evidence into checks, and proves that the judges can fail."""
