"""Runs trials on a Dask cluster whose workers share no disk with the client.

crew.py is the client. On each worker, worker.py runs in Dask's threads and host.py in a process of
its own. A commission goes out once, then an order for each trial, and a delivery comes back.
"""
