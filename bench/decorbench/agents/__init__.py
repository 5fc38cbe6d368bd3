"""The agents that can work in a trial: a model in a loop, an agent CLI, a script or a person."""
