PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: run test test-slow lint benchmarks

run: .venv/installed
	$(BIN)/windtwin run generator-mount

test: .venv/installed-dev
	$(BIN)/pytest -m "not slow" -n 2 --dist loadfile

test-slow: .venv/installed-dev
	$(BIN)/pytest -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/installed
	$(PIP) --editable ".[benchmarks]"

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(PIP) --editable .
	touch $@

# The Ansys tests read newer stubs than PyMechanical pins, so those go in a folder of their own.
.venv/installed-dev: .venv/installed
	$(PIP) --editable ".[dev,ansys,cluster,postgres]"
	$(BIN)/python -m pip install --quiet --no-deps --no-compile --upgrade --target .venv/ansys-stubs ansys-mechanical-stubs==0.1.15
	touch $@
