"""Tables that are never held whole: large files, memory-mapped arrays and Dask collections.

A `Store` cuts the rows into `Parts`, each an ordinary small table. What a column means is settled
once for all of them, as a `Sense`. After that each part is chosen from, cleaned and summed by the
code that serves a table in memory, and only the results are merged.
"""
