"""Zeroing networks for the time-varying Sylvester equation."""
