"""Exact nearest-neighbour classification and subsequence search for time series."""

import lazy_loader

__version__ = "0.1.0"

# `__init__.pyi` lists the public names. Each is imported on first use, so `tsbench --help` stays quick.
__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)
