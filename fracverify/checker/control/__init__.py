"""Errors that a mismatch drives, and that a control with no finite slopes opposes."""
