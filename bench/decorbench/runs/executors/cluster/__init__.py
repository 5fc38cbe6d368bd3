"""Runs trials on a Dask cluster whose workers share no disk with the client.

executor.py is the client. On each worker, worker.py runs in Dask's threads, and host.py in a
process of its own. The run's files are sent once, in a bundle. Each trial is then one request,
and the answer is its evidence.
"""
