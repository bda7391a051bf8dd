PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
DEMO := runs/demo

.PHONY: install lint test demo

install: .venv/gensim

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

.venv/gensim: scripts/install_gensim.py .python-version | .venv/installed
	$(BIN)/python $<
	touch $@

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --dist loadfile

demo: .venv/installed
	$(BIN)/finflag demo -o $(DEMO) --overwrite
	$(BIN)/finflag study $(DEMO)/made-up-calls.csv --prices $(DEMO)/made-up-prices.csv -o $(DEMO) --overwrite
	$(BIN)/finflag predict $(DEMO)/made-up-call.txt
	$(BIN)/finflag explain $(DEMO)/made-up-call.txt --html $(DEMO)/explanation.html
