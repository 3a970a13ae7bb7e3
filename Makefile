PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint test-embedded test-system test-servers cassettes matrix fuzz

demo: $(VENV)/with-embedded
	$(BIN)/exarch ask --provider embedded --max-tokens 300 "Why is the sky blue?" < /dev/null

test: $(VENV)/with-test
	$(BIN)/pytest -q -n auto --maxprocesses 4

lint: $(VENV)/with-test $(VENV)/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-embedded: $(VENV)/with-test $(VENV)/with-embedded
	$(BIN)/pytest -q -m embedded

# Needs dbus and gnome-keyring, and installs the project afresh.
test-system: $(VENV)/with-test $(VENV)/with-lint $(VENV)/clients/ready
	EXARCH_CLIENTS_PYTHON=$(abspath $(VENV))/clients/bin/python \
		$(BIN)/pytest -q -m "secret_service or packaging or typing or clients"

test-servers: $(VENV)/with-test $(VENV)/with-embedded
	PYTHON=$(PYTHON) .ci/install-servers
	$(BIN)/pytest -q -m servers

cassettes: $(VENV)/with-test $(VENV)/with-embedded
	$(BIN)/pytest -q tests/embedded/test_recorded.py --exarch-record=all

# Both ends of the ranges of litellm and urllib3.
OLDEST := $(shell sed -n 's/^ *\(litellm\|urllib3\)>=\([0-9.]*\),.*/\1==\2/p' setup.cfg)
matrix: test
	$(MAKE) test VENV=.venv-oldest PIN="$(OLDEST)"

# atheris has no build for Python 3.15 yet, so the fuzzers alone run on 3.14.
fuzz: .venv-fuzz/ready
	.venv-fuzz/bin/python -m benchmarks.fuzz $(TARGET)

.venv-fuzz/ready: setup.cfg
	python3.14 -m venv .venv-fuzz
	.venv-fuzz/bin/pip install --quiet --ignore-requires-python --only-binary :all: --editable ".[fuzz]"
	@touch $@

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check uv

$(VENV)/with-%: setup.cfg pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable ".[$*]" $(PIN)
	@touch $@

# Libraries that call litellm. They have an environment of their own, since they pin what exarch does not.
$(VENV)/clients/ready: setup.cfg | $(BIN)/uv
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python $(VENV)/clients
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(VENV)/clients/bin/python --editable ".[clients]"
	@touch $@
