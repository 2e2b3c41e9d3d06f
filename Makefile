PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet
INSTALL_CORE = $(BIN)/python -m pip --python $(@D)/bin/python install --quiet --no-compile --editable ".[readstat]" --group core-test

# The tests start hundreds of processes, each of which would compile the source anew.
unexport PYTHONDONTWRITEBYTECODE
# Two processes of tests run at once, so an idle thread of one must not spin on the other's core.
SHARING_CORES := OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1

.PHONY: demo test test-spark compatibility on-floors on-newest lint docs benchmark

demo: .venv/.core
	$(BIN)/rocsolid eval examples/breast_cancer.csv --label diagnosis --positive malignant --score strong

test: .venv/.test
	$(SHARING_CORES) $(BIN)/pytest -q --numprocesses=2 --dist=loadgroup -m "not spark"

test-spark: .venv/.test
	$(SHARING_CORES) $(BIN)/pytest -q -m spark tests/engines

# The core's quick tests, on the lowest releases that pyproject.toml allows and on the newest Python that they all support.
NEWEST_PYTHON := 3.15
QUICK_TESTS := tests/files tests/inputs/test_forms.py tests/inputs/test_segments.py tests/test_evaluation.py \
	tests/test_accumulator.py tests/counting/test_count.py tests/calibration tests/cli/test_monitor.py \
	tests/cli/test_classes.py tests/engines/test_saved.py tests/engines/test_out_of_core.py tests/display/test_exports.py
compatibility: .venv/.core
	$(MAKE) --jobs=2 --output-sync on-floors on-newest

on-floors on-newest: on-%: .venv/%/.ready
	$(SHARING_CORES) NUMBA_CACHE_DIR=$(abspath .venv/$*/kernels) .venv/$*/bin/python -m pytest -q -p no:cacheprovider $(QUICK_TESTS)

lint: .venv/.test .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.docs
	$(BIN)/mkdocs build --strict --quiet

# One benchmark: make benchmark NAME=coverage
NAME ?= headline
benchmark: .venv/.test .venv/.benchmark
	$(BIN)/python -m benchmarks.$(NAME)

.venv/.core: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) "pip>=25.1"
	$(INSTALL) --editable .
	touch $@

.venv/.test: .venv/.core
	$(INSTALL) --editable ".[torch,dask,spark,readstat]" --group test
	touch $@

.venv/floors/.ready: .venv/.core
	$(PYTHON) -m venv --clear --without-pip $(@D)
	sed -nE '/^dependencies/,/^]/s/.*"(.*)>=(.*)".*/\1==\2/p' pyproject.toml > $(@D)/floors.txt
	$(INSTALL_CORE) --constraint $(@D)/floors.txt
	touch $@

.venv/newest/.ready: .venv/.core
	rm -rf $(@D)
	python$(NEWEST_PYTHON) -m venv --without-pip $(@D) 2>/dev/null || \
		micromamba create --yes --quiet --prefix $(abspath $(@D)) --channel conda-forge python=$(NEWEST_PYTHON)
	$(INSTALL_CORE)
	touch $@

.venv/.%: .venv/.core
	$(INSTALL) --group $*
	touch $@
