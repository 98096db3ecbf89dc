"""Exact nearest-neighbour classification and subsequence search for time series."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Each name is imported on first use, so that `tsbench --help` loads neither numba nor pandas.
_HOMES = {
    "DataError": "errors",
    "NearestNeighborClassifier": "api.estimator",
    "TsbenchError": "errors",
    "Unfinished": "experiments.tasks",
    "UsageError": "errors",
    "build_index": "api.index",
    "cache_usage": "api.data",
    "classify": "api.classify",
    "clear_cache": "api.data",
    "compare": "api.compare",
    "data_info": "api.data",
    "distance": "api.distances",
    "evaluate_search": "api.search",
    "fetch_data": "api.data",
    "find": "api.find",
    "list_data": "api.data",
    "list_distances": "api.distances",
    "load_dataset": "api.data",
    "load_signals": "api.data",
    "load_split": "api.data",
    "nearest": "api.distances",
    "pairwise": "api.distances",
    "read_queries": "api.data",
    "reproduce": "api.reproduce",
    "run": "api.run",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tsbench' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"tsbench.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted(_HOMES)
