PYTHON ?= python3
BIN := .venv/bin

.PHONY: install reproduce test lint bench train

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

reproduce: install
	$(BIN)/simstudy run configs/full.yaml
	$(BIN)/simstudy tables results/full --format markdown
	$(BIN)/simstudy compare results/full

test: install
	$(BIN)/pytest --numprocesses=auto

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

train: install
	$(BIN)/python -m training

bench: install
	$(BIN)/python -m pip install --quiet --editable ".[bench]"
	$(BIN)/python benchmarks/pipeline.py
