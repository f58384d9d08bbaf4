PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo test lint wheel

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

# Opentrons needs an older NumPy than platewise does, and 9.0.0 is the last to accept the OT-2.
.venv-opentrons:
	$(PYTHON) -m venv $@
	$@/bin/python -m pip install --quiet opentrons==9.0.0 || { rm -rf $@; false; }

# The Flex's current software, which needs Python 3.12. PYENV_VERSION lets pyenv find that.
.venv-opentrons10:
	PYENV_VERSION=3.12 python3.12 -m venv $@
	$@/bin/python -m pip install --quiet opentrons==10.1.0 || { rm -rf $@; false; }

# The checker of .eln exports needs an older rich.
.venv-roc:
	$(PYTHON) -m venv $@
	$@/bin/python -m pip install --quiet roc-validator==0.13.0 || { rm -rf $@; false; }

demo: $(INSTALLED)
	$(BIN)/platewise demo

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses 2

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel: $(INSTALLED)
	$(BIN)/python -m build --wheel --outdir dist
