PYTHON ?= python3
BIN := .venv/bin
PIP ?= $(BIN)/python -m pip

.PHONY: demo test lint figures clean

demo: .venv/installed  ## measure this machine and write a gem5 system into outputs/host/
	$(BIN)/calib build examples/host.cal

test: .venv/installed-dev  ## many tests start calib, which is slow without bytecode
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

figures: .venv/installed-dev  ## the speed and accuracy figures of docs/figures.md
	$(BIN)/python benchmarks/figures.py
	$(BIN)/python benchmarks/gpu_figures.py
	$(BIN)/python -m benchmarks.remote_figures
	$(BIN)/python -m benchmarks.clone_figures outputs/clones
	$(BIN)/python -m benchmarks.clone_ranking outputs/clones
	$(BIN)/python -m benchmarks.audit_figures
	$(BIN)/python -m benchmarks.offload_figures
	$(BIN)/python -m benchmarks.race

clean:
	rm -rf .venv

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(PIP) install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(PIP) install --quiet --editable '.[dev,audit,aws,cuda]'
	touch $@ .venv/installed
