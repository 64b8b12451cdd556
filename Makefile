# Every target sets up what it needs in $(VENV), from Python 3.11 or later.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint benchmarks

demo: $(VENV)/.has-copista
	$(BIN)/copista demo

# Each core has a test process, so more BLAS threads would only spin against each other.
test: $(VENV)/.has-test
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses=2 --dist=loadfile --no-loadscope-reorder

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmarks: $(VENV)/.has-test
	$(BIN)/python -m benchmarks

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Copista needs Python 3.11 or later; name one, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-copista: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.has-test $(VENV)/.has-dev: $(VENV)/.has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --disable-pip-version-check --editable '.[$*]'
	@touch $@
