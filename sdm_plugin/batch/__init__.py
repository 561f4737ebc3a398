"""Many species in one run, on threads or on Dask workers."""
