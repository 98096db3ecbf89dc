"""What every kernel stands on: cached compilation, vector lanes and threads."""
