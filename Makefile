PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test lint clean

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

clean:
	rm -rf .venv build *.egg-info .mypy_cache .pytest_cache .ruff_cache
