"""Where jobs run: in this machine's workers, on a Dask cluster, or in this process.

`workers` runs calls in a process that `server` forks, and `slots` decides which worker a job gets.
"""
