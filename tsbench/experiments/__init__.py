"""From a config to tasks to stored results; tuning, statistics and the label-leak audit."""
