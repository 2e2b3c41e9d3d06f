PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet

.PHONY: demo test lint docs benchmark

demo: .venv/.core
	$(BIN)/rocsolid eval examples/breast_cancer.csv --label diagnosis --positive malignant --score strong

test: .venv/.test
	$(BIN)/pytest -q

lint: .venv/.test .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.docs
	$(BIN)/mkdocs build --strict --quiet

# One benchmark: make benchmark NAME=coverage
NAME ?= core
benchmark: .venv/.test .venv/.benchmark
	$(BIN)/python -m benchmarks.$(NAME)

.venv/.core: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) "pip>=25.1"
	$(INSTALL) --editable .
	touch $@

.venv/.test: .venv/.core
	$(INSTALL) --editable ".[torch,dask,spark]" --group test
	touch $@

.venv/.%: .venv/.core
	$(INSTALL) --group $*
	touch $@
