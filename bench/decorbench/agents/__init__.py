"""The instruments: a model in a loop, a script or a person."""
