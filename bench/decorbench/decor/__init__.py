"""Packs, installs, caches and audits the app that every trial starts from."""
