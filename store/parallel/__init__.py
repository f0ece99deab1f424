"""Threads, processes and Dask, each as a `Pool` that submits, waits and cancels."""
