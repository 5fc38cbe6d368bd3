"""Turns judged trials into a report, and a report into each format."""
