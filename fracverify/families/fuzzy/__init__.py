"""Fuzzy incommensurate nabla networks."""
