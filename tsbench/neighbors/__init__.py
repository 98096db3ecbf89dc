"""Nearest neighbours and distance matrices of arrays, under any distance."""
