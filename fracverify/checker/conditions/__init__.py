"""Decides the relations of a condition on a box of ranges. See docs/rules/conditions.md."""
