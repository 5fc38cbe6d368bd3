"""A task that asks for a feature. It is judged by tests that the agent never sees."""
