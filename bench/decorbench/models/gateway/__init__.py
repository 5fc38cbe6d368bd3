"""Forwards an agent CLI's model requests from the sandbox to one endpoint, and records them."""
