"""Where rows come from: files, memory, the named data sets and Dask, behind one protocol (``source.Source``)."""
