"""Runs untrusted commands under bubblewrap, with resource limits and process tracing."""
