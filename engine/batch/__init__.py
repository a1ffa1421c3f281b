"""Many analyses, each in a process of its own, on this machine or a Dask cluster."""
