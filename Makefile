PYTHON ?= python3
ITEMS ?= 24
DATA ?= mmvp
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test lint bench install

demo: $(INSTALLED)
	$(BIN)/mindseye eval demo --limit $(ITEMS) -s direct,auto --image-size 512 --out runs/demo

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(INSTALLED)
	$(BIN)/python benchmarks/engine.py
	$(BIN)/python benchmarks/rate.py
ifdef PAGES
	$(BIN)/pip install --quiet --constraint constraints.txt onnxruntime
	$(BIN)/python benchmarks/predict.py $(PAGES)
	$(if $(PHOTOS),$(BIN)/python benchmarks/tools.py $(PHOTOS) $(PAGES))
else
	@echo "predict and the tools are left out. Give PAGES='FILE...' and PHOTOS=FILE."
endif
	$(BIN)/python benchmarks/study.py $(DATA)
	$(BIN)/python benchmarks/simulator.py

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "mindseye needs Python 3.11 or newer: make PYTHON=...")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	$(BIN)/python -m compileall -q src
	touch $@
