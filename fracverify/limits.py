"""Limits on what a file may hold. They are far above real use; docs/limits.md lists them all."""

FILE_BYTES = 2**30
NEURONS = 2000
"""Of a model in general, and of any work that needs a fraction for each pair of neurons."""
DENSE_NEURONS = 6000
SPARSE_NEURONS = 200_000
SPARSE_WEIGHTS = 10_000_000
LARGER = (
    f"A network's weights may have {DENSE_NEURONS} rows as a NumPy array or a .npy or .mat file, "
    f"and {SPARSE_NEURONS} if they are sparse."
)
DELAYS = 100
IMPULSE_TIMES = 100_000
PARAMETERS = 1000

FORMULA_LENGTH = 20_000
FORMULA_NESTING = 50
FORMULA_DEPTH = 200
FORMULA_SIZE = 20_000
DEFINITION_DEPTH = 150

MATRIX_SIDE = 20_000
FORMULA_ENTRIES = 250_000
COUPLED_DERIVATIVES = 200

NUMBER_DIGITS = 400
DECIMAL_EXPONENT = 400
NUMBER_BITS = 10_000
ENTRY_MAGNITUDE = 10**100
