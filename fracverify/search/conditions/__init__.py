"""Looks for the unknowns of a condition, for a dual, and for values at which it fails."""
