PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
BASELINES := $(wildcard results/baselines/*.json)

.PHONY: install demo test lint gate bench

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) --editable '.[dev]'
	$(BIN)/python -m compileall -q harness plugins
	touch $@

demo: install
	$(BIN)/harness run --methods all --dataset ra-synthetic

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

test: lint
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal --quiet

gate: install
	for baseline in $(BASELINES); do $(BIN)/harness gate $$baseline || exit 1; done

bench: install
	$(PIP) --editable '.[peers]'
	$(BIN)/python -m pytest benchmarks --quiet --benchmark-quiet $(BENCH)
