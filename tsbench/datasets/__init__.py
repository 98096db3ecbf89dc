"""The catalogue, downloads, readers and generators."""
