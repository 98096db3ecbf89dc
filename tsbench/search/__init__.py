"""Subsequence search on arrays: windows, the exact scan and index, LSH and Monte Carlo."""
