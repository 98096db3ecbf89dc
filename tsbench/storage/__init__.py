"""Atomic writes, locks, cache keys and arrays on disk."""
