"""Equations in matrices, as a paper prints them, and their lowering to the one form. All of it is trusted."""
