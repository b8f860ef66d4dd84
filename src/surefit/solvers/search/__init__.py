"""Looking for a curve's best minimum with no start.

`guesses` draws candidates whose sizes suit the formula and the data, led by a `guide` to where the
data are unexplained. A `crowd` of the best descends together. `rounds` repeats that, redrawing one
term of the best fits at a time, and `equivalents` chooses among fits that are equally good.
"""
