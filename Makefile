# Needs Python 3.11 or later, and Rust. Everything else is installed into .venv.
PYTHON ?= python3
BIN := .venv/bin
SOURCES := Cargo.toml Cargo.lock pyproject.toml $(shell find rust -name '*.rs' -o -name Cargo.toml)

.PHONY: demo test lint bench dist

demo: .venv/built
	$(BIN)/aquamotif demo -o results

test: .venv/built .venv/group-test
	cargo test --locked -p aquamotif-core
	$(BIN)/pytest -q

lint: .venv/built .venv/group-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest aquamotif._core --mypy-config-file pyproject.toml
	cargo fmt --all --check
	PYO3_PYTHON=$(abspath $(BIN))/python cargo clippy --locked --workspace --all-targets -- -D warnings

bench: .venv/built .venv/group-bench
	$(BIN)/python -m benches $(ONLY)

# Builds the sdist, a wheel from it alone, and runs the demo from that wheel somewhere clean.
dist: .venv/group-dist
	rm -rf dist
	$(BIN)/python -m build -q
	clean=$$(mktemp -d) && trap 'rm -rf "$$clean"' EXIT && $(PYTHON) -m venv "$$clean/env" && \
	  "$$clean/env/bin/pip" install -q dist/*.whl && cd "$$clean" && env/bin/aquamotif demo --meters 100
	cargo package --locked --allow-dirty -p aquamotif-core

.venv/ready:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q 'pip>=25.1'
	touch $@

.venv/built: .venv/ready $(SOURCES)
	$(BIN)/pip install -q -e .
	touch $@

.venv/group-%: .venv/ready pyproject.toml
	$(BIN)/pip install -q --group $*
	touch $@
