"""Turns sealed evidence into the counts, checks and to-do list of report.json."""
