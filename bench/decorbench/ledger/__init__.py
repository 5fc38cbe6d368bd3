"""Knows which generator processes ran, and who wrote each line of the app."""
