"""Memristive networks, and the associative memory that is built on them."""
