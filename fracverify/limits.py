"""Limits on what a file may hold. They are far above real use; docs/limits.md lists them all."""

FILE_BYTES = 256 * 2**20
NEURONS = 2000
"""Of a model in general, and of any work that needs a fraction for each pair of neurons."""
DENSE_NEURONS = 6000
SPARSE_NEURONS = 200_000
SPARSE_WEIGHTS = 10_000_000
DELAYS = 100
IMPULSE_TIMES = 100_000
PARAMETERS = 1000

FORMULA_LENGTH = 20_000
FORMULA_NESTING = 50
FORMULA_DEPTH = 200
FORMULA_SIZE = 20_000

NUMBER_DIGITS = 400
DECIMAL_EXPONENT = 400
NUMBER_BITS = 10_000
ENTRY_MAGNITUDE = 10**100
