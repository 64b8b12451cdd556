# Every target sets up what it needs in $(VENV), from Python 3.11 to 3.14.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-thorough test-windows lint benchmarks

demo: $(VENV)/.has-copista
	$(BIN)/copista demo

# Each core has a test process, so more BLAS threads would only spin against each other.
test: $(VENV)/.has-test
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses=2 --dist=loadfile --no-loadscope-reorder

test-thorough: $(VENV)/.has-test
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses=2 -m thorough

# This needs Wine and micromamba, and keeps a Python for Windows in $(VENV)/windows.
test-windows: | $(BIN)/pip
	$(BIN)/pip install --disable-pip-version-check --quiet uv
	PATH="$(abspath $(BIN)):$$PATH" tests/windows/run $(VENV)/windows tests/windows

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmarks: $(VENV)/.has-test
	$(BIN)/python -m benchmarks

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 15) or sys.exit("Copista needs Python 3.11 to 3.14; name one, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-copista: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.has-test $(VENV)/.has-dev: $(VENV)/.has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --disable-pip-version-check --editable '.[$*]'
	@touch $@
