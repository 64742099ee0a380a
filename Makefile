PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-slow stress agents test-all-agents lint benchmark compare docs snapshots screenshots clean

demo: $(VENV)/installed
	@$(BIN)/autoresearch-tui demo $(ARGS)

test: $(VENV)/installed-dev
	$(BIN)/pytest -n auto -m "not slow" $(ARGS)

# Third-party agents, a Ray cluster and whole sessions.
test-slow: $(VENV)/installed-dev
	$(BIN)/pytest -n auto -m slow $(ARGS)

# Random moves of a user, an agent and our commands. SEED=N repeats a run.
MINUTES ?= 20
stress: $(VENV)/installed-dev
	STRESS_MINUTES=$(MINUTES) STRESS_SEED=$(SEED) $(BIN)/pytest -s --tb=short tests/stress $(ARGS)

# Pinned copies of pi, Claude Code and Codex. Without them, the tests that drive them skip.
agents:
	scripts/install_agents.sh pi claude codex

test-all-agents: $(VENV)/installed-dev agents
	scripts/install_agents.sh opencode gemini
	AUTORESEARCH_TEST_ALL_AGENTS=1 $(BIN)/pytest -n auto tests/agents tests/hosts $(ARGS)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python scripts/check_circles.py

benchmark: $(VENV)/installed-dev
	@$(BIN)/python -m benchmarks.code_quality $(ARGS)

# Installs pinned copies of pi, pi-autoresearch and piloop, and needs npm for that.
compare: $(VENV)/installed-dev
	@benchmarks/compare/install.sh
	@$(BIN)/python -m benchmarks.compare $(ARGS)

docs: $(VENV)/installed
	$(BIN)/python scripts/generate_docs.py

snapshots: $(VENV)/installed-dev
	RENEW_SNAPSHOTS=1 $(BIN)/pytest tests/ui/test_snapshots.py

screenshots: $(VENV)/installed-dev
	$(BIN)/python scripts/screenshot.py

clean:
	rm -rf $(VENV) .agents-under-test .peers .newer-git .gh-under-test dist .actionlint .mypy_cache .ruff_cache .pytest_cache .import_linter_cache

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: try make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e .
	@touch $@

$(VENV)/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	@touch $@ $(VENV)/installed
