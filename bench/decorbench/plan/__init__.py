"""Loads and validates subjects, tasks and decors into a frozen plan."""
