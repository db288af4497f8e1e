"""Solves memristive networks: from bend to bend within an interval, and for the state that it reads."""
