"""Files as people save them.

Reading has three steps, and each gives a frozen record that holds for any block of the file's rows:
the `Dialect` cuts text into cells, the `Layout` finds the table among them, and a column's
`Numbers`, `Dates` or `Words` turn its cells into values.
"""
