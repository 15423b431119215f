PYTHON ?= python3
EXTRAS ?= dev,ptxas
PYTEST_ARGS ?= -q -n auto

BIN := .venv/bin
INSTALLED := .venv/.installed

export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: help setup clang-23 demo test update lint bench conformance

help:
	@echo 'make demo         change a compiler, and watch utc fix take its tests back to green'
	@echo 'make test         pytest, lit, and checks that the suites are up to date and right'
	@echo 'make update       regenerate the suites'
	@echo 'make lint         ruff, mypy and the rules on imports'
	@echo 'make setup        only create .venv and get LLVM 22'
	@echo 'make bench        print the table of docs/performance.md: BENCH_ARGS=...'
	@echo "make conformance  compare with LLVM's scripts: LLVM_SRC=... LLVM_BIN=..."

$(INSTALLED): pyproject.toml
	@test -x $(BIN)/pip || $(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
	  { echo 'Python 3.11 or later is needed: name it with PYTHON=python3.11' >&2; exit 2; }
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[$(EXTRAS)]'
	@touch $@

setup: $(INSTALLED)
	@$(BIN)/python -m compileall -q checkgen utc
	@folder=$$($(BIN)/python scripts/get_llvm.py 22) && echo "LLVM 22 is in $$folder"

clang-23: setup
	@$(BIN)/python scripts/get_llvm.py 23 --clang-only >/dev/null

demo: setup
	@sh scripts/demo.sh

test: clang-23
	$(BIN)/pytest $(PYTEST_ARGS)
	$(BIN)/lit -sv --show-unsupported suites/
	$(BIN)/utc update --check suites/
	$(BIN)/utc matrix --check suites/
	$(BIN)/utc audit suites/
	$(BIN)/utc validate suites/

update: clang-23
	$(BIN)/utc matrix suites/
	$(BIN)/utc update suites/

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup
	$(BIN)/python -m benchmarks $(BENCH_ARGS)

conformance: $(INSTALLED)
	@test -n "$(LLVM_SRC)" && test -n "$(LLVM_BIN)" || \
	  { echo 'usage: make conformance LLVM_SRC=llvm-project LLVM_BIN=build/bin' >&2; exit 2; }
	$(BIN)/python -m tests.conformance "$(LLVM_SRC)" "$(LLVM_BIN)"
