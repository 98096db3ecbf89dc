"""What `--dist auto` chooses among, and by which rule."""

from typing import Any

import pandas as pd

AUTO = "auto"

CANDIDATES: tuple[tuple[str, dict[str, Any]], ...] = (("adtw", {}), ("ddtw", {}), ("msm", {}))


def best_candidate(scores: pd.DataFrame) -> int:
    """The position of the winner, given a row of leave-one-out `errors` and `support` for each candidate."""
    return min(range(len(scores)), key=lambda row: (scores["errors"].iat[row], -scores["support"].iat[row]))
