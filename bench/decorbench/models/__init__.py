"""The models that the built-in agent runs on, and the gateway through which a CLI reaches one."""
