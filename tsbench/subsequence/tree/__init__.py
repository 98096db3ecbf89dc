"""The exact index: a tree of sketches, and a coarse copy of the recordings for the queries that defeat it."""
