PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock --editable

.PHONY: demo test reproduce-quick reproduce-all

# Both jobs on the bundled samples. Nothing is downloaded but the libraries.
demo: .venv/.installed
	$(BIN)/tsbench classify --dataset Adiac --dist ed,cid,dtw,crd,ecrd --offline
	$(BIN)/tsbench discover --data ecg-sample --length 0.6s
	$(BIN)/tsbench search --data ecg-sample --m 5,25,100 --sigma 0.1 --offline

test: .venv/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile

reproduce-quick: .venv/.installed
	$(BIN)/tsbench reproduce all --quick

reproduce-all: .venv/.installed
	$(BIN)/tsbench reproduce all

.venv/.installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	touch $@

.venv/.developing: .venv/.installed
	$(INSTALL) ".[dev]"
	touch $@
