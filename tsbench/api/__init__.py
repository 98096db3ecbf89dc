"""A function per command, and the estimator."""
