PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test lint soundness bench subjects generation study clean

setup: .venv/ready

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

demo: setup
	$(BIN)/pathproof analyze examples/packet.c

test: setup
	$(BIN)/pytest -q -n auto

# mypy cannot follow package-dir, so it reads the three source folders laid out as they are installed.
lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed
	cp -R engine build/typed/pathproof && cp -R facts rules build/typed/pathproof
	$(BIN)/mypy build/typed/pathproof

# About one csmith program in twelve does not end, and is left out.
soundness: setup
	$(BIN)/python benchmarks/soundness.py --random 1000 --csmith 1100

# BUILDS: folders that each hold a compile_commands.json.
bench: setup
	$(BIN)/python benchmarks/analysis.py --parallel $(BUILDS)
	$(BIN)/python benchmarks/commands.py $(BUILDS)
	$(BIN)/python benchmarks/scaling.py

# SUBJECTS: a folder of programs with their tests, as benchmarks/subjects.py describes.
subjects: setup
	$(BIN)/python benchmarks/subjects.py $(SUBJECTS)

generation: setup
	$(BIN)/python benchmarks/generation.py --compare $(SUBJECTS)/*

# Fits the weights of `predict` again, and redraws its plot.
study: setup
	$(BIN)/python benchmarks/study.py $(SUBJECTS)/* examples/paper/translit.c --data build/study --write

clean:
	rm -rf .venv build *.egg-info .mypy_cache .pytest_cache .ruff_cache
