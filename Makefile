PYTHON ?= $(if $(filter Windows_NT,$(OS)),python,python3)
VENV ?= .venv
export FACTORSCOPE_PEERS ?= .peers
# Windows calls the folder Scripts. This is looked up in each recipe, once the environment exists.
BIN = $(VENV)/$(if $(realpath $(VENV)/Scripts),Scripts,bin)
PYTEST = $(BIN)/python -m pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

.PHONY: install run lab test test-all lint peers bench bench-quick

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
	$(PYTEST) -m "not slow"

test-all: install
	$(PYTEST)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# A peer that cannot be installed is named as missing, and the rest still run.
$(FACTORSCOPE_PEERS)/conda/bin/mallet:
	-micromamba create --yes --prefix "$(abspath $(FACTORSCOPE_PEERS))/conda" --override-channels \
		--channel conda-forge mallet 'kaldi=*=cpu*'

$(FACTORSCOPE_PEERS)/bob/bin/bob:
	-$(PYTHON) -m venv $(FACTORSCOPE_PEERS)/bob
	-$(FACTORSCOPE_PEERS)/bob/bin/pip install --quiet bob.learn.em 'setuptools<80' 'scikit-learn<1.5'

peers: install $(FACTORSCOPE_PEERS)/conda/bin/mallet $(FACTORSCOPE_PEERS)/bob/bin/bob
	$(BIN)/python -m pip install --quiet --editable ".[bench]"
	$(BIN)/factorscope fetch

bench: peers
	$(BIN)/python -m benchmarks

bench-quick: peers
	$(BIN)/python -m benchmarks --quick
