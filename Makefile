PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
DEMO := runs/demo

.PHONY: install test demo

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt scripts/install_gensim.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	$(BIN)/python scripts/install_gensim.py
	touch $@

test: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --dist loadfile

demo: install
	$(BIN)/finflag demo -o $(DEMO) --overwrite
	$(BIN)/finflag study $(DEMO)/made-up-calls.csv --prices $(DEMO)/made-up-prices.csv -o $(DEMO) --overwrite
	$(BIN)/finflag predict $(DEMO)/made-up-call.txt
	$(BIN)/finflag explain $(DEMO)/made-up-call.txt --html $(DEMO)/explanation.html
