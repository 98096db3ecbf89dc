"""Users' own distances: a plain `f(x, y, **params)`, or the cell of an elastic one.

`folder` runs a user's file, and `records` makes a registry record of its function. `state` gives the one
identity that keys stored results, machine code and workers alike. A plain function then runs by `plain`, and
a cell by `cells`.
"""

from tsbench.distances.plugins.records import REQUIRED as REQUIRED
from tsbench.distances.plugins.records import installed as installed
