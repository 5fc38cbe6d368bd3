"""The language models that the built-in agent can run on."""
