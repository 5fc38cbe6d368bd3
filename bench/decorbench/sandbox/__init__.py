"""Runs untrusted commands: bubblewrap, its shell, its database and its process watcher."""
