PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: run test lint

run: $(READY)  ## The main job: the example studies and the exchange's personas. It needs no key.
	$(BIN)/pytest --toolscore -m toolscore

test: $(READY)
	$(BIN)/pytest -n auto --maxprocesses 8

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

$(READY): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed; name one with PYTHON=")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
