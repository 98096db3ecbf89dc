"""A file per family of distances, the registry, and plug-ins."""
