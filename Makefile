PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo examples test lint benchmark trust

demo: $(VENV)/.core
	$(BIN)/surefit demo

examples: $(VENV)/.torch
	$(BIN)/python -m examples $(ONLY)

test: $(VENV)/.test
	$(BIN)/pytest -q -n auto

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/.benchmark
	$(BIN)/python -m benchmarks $(ONLY)

trust: $(VENV)/.test
	$(BIN)/python -m benchmarks.trust $(ONLY)

$(VENV)/.core: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.%: $(VENV)/.core
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
