PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test test-pipeline test-others lint notebooks reference

demo: .venv/installed
	$(BIN)/probner tag en examples/unseen.txt --output-format tsv

# In two halves, which `make --jobs=2` runs side by side.
test: test-pipeline test-others

test-pipeline: .venv/installed-dev
	$(BIN)/pytest -q tests/pipeline

test-others: .venv/installed-dev
	$(BIN)/pytest -q --ignore tests/pipeline

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rebuilds the ready-made models from probner/reference/text. One thread makes it repeatable.
reference: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/python -m probner.pipeline.reference_recipe

# Runs each notebook, and leaves a copy with its output in build/notebooks.
notebooks: .venv/installed-dev
	mkdir -p build/notebooks
	cd notebooks && for name in *.ipynb; do \
		PATH="$(CURDIR)/$(BIN):$$PATH" jupyter-execute --output "$(CURDIR)/build/notebooks/$$name" $$name || exit 1; \
	done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[$*]'
	touch $@ .venv/installed
