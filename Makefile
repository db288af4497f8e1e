PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# The test processes would otherwise fight over the cores with BLAS's own threads.
PYTEST = OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

.PHONY: demo test test-long lint benchmarks reports

demo: $(VENV)/.core
	$(BIN)/fracverify certify proofs/discrete-impulsive/example1.toml

test: $(VENV)/.dev
	$(PYTEST) -m "not slow"

test-long: $(VENV)/.dev
	$(PYTEST) -m slow

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: $(VENV)/.bench
	$(BIN)/python -m benchmarks

reports: $(VENV)/.core
	$(BIN)/fracverify report proofs --out build/reports

$(VENV)/.core: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev $(VENV)/.bench: $(VENV)/.%: $(VENV)/.core
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
