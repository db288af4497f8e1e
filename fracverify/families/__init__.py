"""Models with mathematics of their own, one folder each.

In a folder, `trusted/` holds the kind and its rules: all that a verdict rests on. `search`, `simulation` and
`report` stand in for the defaults of `fracverify.plugins.part`, and decide nothing.
"""
