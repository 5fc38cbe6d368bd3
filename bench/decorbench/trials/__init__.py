"""Runs trials, and seals and stores their evidence."""
