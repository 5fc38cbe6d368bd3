"""Runs trials in this process, in forks of it, or on a Dask cluster."""
