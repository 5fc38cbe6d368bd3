"""The sandbox's only way out: model requests go to one endpoint, and are metered on the way."""
