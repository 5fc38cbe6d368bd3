"""Runs the sealed app in a sandbox and records what it does."""
