PYTHON ?= $(if $(filter Windows_NT,$(OS)),python,python3)
VENV ?= .venv
# Windows calls the folder Scripts. This is looked up in each recipe, once the environment exists.
BIN = $(VENV)/$(if $(realpath $(VENV)/Scripts),Scripts,bin)

.PHONY: install run lab test lint bench

install: $(VENV)/installed

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

run: install
	$(BIN)/factorscope serve

lab: install
	$(BIN)/jupyter lab notebooks

test: install
	$(BIN)/python -m pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: install
	$(BIN)/python -m pip install --quiet --editable ".[bench]"
	$(BIN)/python -m benchmarks
