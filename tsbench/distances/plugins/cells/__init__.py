"""`@tsbench.elastic`: from a user's cell to the fastest way of running it that is sure to be right.

`trace` finds its expression in `terms`, and `shape` reads that as moves with costs. `proof` shows by
`intervals` that the costs allow pruning, and `emit` writes the expression out for the sweep. `analysis` takes
the first two steps, and `formula` the others once it has the data. A cell that gets no proof is swept without
pruning, and one with no trace fills a `table`.
"""
