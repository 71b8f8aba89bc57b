PYTHON ?= python3
BIN := .venv/bin
# A file's tests stay on one worker, so that its fixtures are built once.
PYTEST := $(BIN)/pytest -n 2 --dist loadfile
SLOW := browser or virtuoso or spark or dbt or faults or scenario

.PHONY: demo test test-slow lint bench web spark dbt

demo: .venv/.installed web
	$(BIN)/lakegraph demo $(ARGS)

test: .venv/.installed-dev web
	$(PYTEST) -m 'not ($(SLOW))' $(ARGS)
	$(if $(shell command -v npm),cd web && npm test --silent)

# Tests that need Chromium, Virtuoso, Spark or dbt are skipped without them.
test-slow: .venv/.installed-dev web
	$(PYTEST) -m '$(SLOW)' $(ARGS)

lint: .venv/.installed-dev web/node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python web/describe_api.py > web/openapi.json
	cd web && npm run --silent types && npm run --silent lint

bench: .venv/.installed-dev web
	$(BIN)/python -m benchmarks $(ARGS)

# After this, and with Java 17 or later, `make test-slow` also runs a scan's queries on Spark.
spark: .venv/.installed-dev
	$(BIN)/python -m pip install --quiet --editable '.[spark]'

# After this, `make test-slow` also imports what real dbt writes. Its pins stay apart from ours, in an environment
# of its own. Installing dbt-core 1.12 downloads a program from outside PyPI.
dbt: | $(BIN)/python
	$(PYTHON) -m venv .venv/dbt
	.venv/dbt/bin/python -m pip install --quiet 'dbt-core>=1.11,<1.12' 'dbt-duckdb>=1.10,<2'

# Without npm, all but the web app works, and its page says what is missing.
web: $(if $(shell command -v npm),web/dist/index.html)

web/dist/index.html: web/node_modules/.package-lock.json web/index.html $(shell find web/src -type f)
	cd web && npm run --silent build

web/node_modules/.package-lock.json: web/package-lock.json
	cd web && npm ci --prefer-offline --ignore-scripts

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/.installed
