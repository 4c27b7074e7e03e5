PYTHON ?= python3
VENV := .venv
BIN := $(CURDIR)/$(VENV)/bin
PRODUCT := $(VENV)/.product
INSTALLED := $(VENV)/.installed
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

.PHONY: demo test test-system lint bench bench-large validation docs pins install

## Simulate a three-centre cohort in ./demo and run everything on it.
demo: $(PRODUCT)
	$(BIN)/myocohort demo demo

## The tests that need nothing but Python.
test: $(INSTALLED)
	$(PYTEST) -m "not cluster and not image and not system" $(PYTEST_ARGS)

## The tests that need strace, iproute2, Chromium, Firefox and the newest Python that we name.
test-system: $(INSTALLED)
	$(PYTEST) -m system $(PYTEST_ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

## Speed, as ratios within one run.
bench: $(INSTALLED)
	$(BIN)/python -m benchmarks strain mapping motion uncertainty regression inputs cine runs
	$(BIN)/python -m benchmarks.schedule

## 10,000 and 50,000 subjects: 45 minutes on two cores, 12 GiB of memory and 30 GB of disk.
bench-large: $(INSTALLED)
	$(BIN)/python -m benchmarks uncertainty_large regression_large scale

## Measure the tables of docs/validation.md anew: all of them, or those of NAME=cine.
validation: $(INSTALLED)
	$(BIN)/python -m benchmarks.validation $(NAME)

## Write the reference pages anew from the declarations.
docs: $(INSTALLED)
	$(BIN)/python docs/generate.py

## Write requirements.txt anew from pyproject.toml.
pins: $(INSTALLED)
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate \
		pyproject.toml --output-file requirements.txt

## The product, with the tools that test it.
install: $(INSTALLED)

# What users need. As constraints, the pins fix every version without bringing in the test tools.
$(PRODUCT): pyproject.toml requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check "$$(grep '^uv==' requirements.txt)"
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraint requirements.txt \
		--editable .
	touch $@

$(INSTALLED): $(PRODUCT)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements.txt
	touch $@

-include deploy/deploy.mk
