"""A paper's own conditions: the tables `[conditions]` and `[unknowns]`."""
