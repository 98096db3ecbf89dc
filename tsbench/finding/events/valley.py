"""The threshold for named examples where none is given: the valley of their events' histograms."""

import numpy as np
import pandas as pd

LOOSEST, USUAL, STRICTEST = 0.8, 0.9, 0.95
#: Of the Gaussian that smooths a histogram over the root of 1 - correlation, which is a distance.
_WIDTH = 0.04


def valley(events: pd.DataFrame) -> float:
    """A correlation, in hundredths, for events that were found down to `LOOSEST`.

    Each name's histogram is taken as a share of its highest point so far, so that a threshold falls behind
    the name's events, however far off noise puts them. The highest of those shares is to be least.
    """
    choices = np.arange(100, round(100 * LOOSEST) - 1, -1) / 100
    shares = np.zeros(len(choices))
    for _, correlations in events.groupby("example")["correlation"]:
        distances = np.sqrt(1 - correlations.to_numpy())
        # Nothing is known beyond the loosest. Without a mirror image there, the histogram would seem to fall.
        both = np.r_[distances, 2 * np.sqrt(1 - LOOSEST) - distances]
        heights = [np.exp(-0.5 * ((both - at) / _WIDTH) ** 2).sum() for at in np.sqrt(1 - choices)]
        shares = np.maximum(shares, heights / np.maximum.accumulate(heights))
    return float(choices[np.lexsort((np.abs(choices - USUAL), shares, choices > STRICTEST))[0]])
