PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint bench clean

demo: $(VENV)/installed
	@mkdir -p build
	$(BIN)/deciban weigh examples/screening.yaml --report build/report.html
	@echo; echo "The report, with its figures, is in build/report.html"

# Hundreds of tests start a process, and each would compile the source if Python may not cache it.
test: $(VENV)/installed-test
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest -q -n auto --dist loadfile

lint: $(VENV)/installed-test $(VENV)/installed-lint $(VENV)/installed-spark
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/installed-bench
	$(BIN)/python benchmarks/run.py $(ONLY)

clean:
	rm -rf $(VENV) build

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	@touch $@

# One stamp for each extra in pyproject.toml.
$(VENV)/installed-%: $(VENV)/installed
	$(BIN)/pip install --quiet --editable ".[$*]"
	@touch $@
