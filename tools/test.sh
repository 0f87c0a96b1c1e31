#!/usr/bin/env bash
# Install into .venv, and run every check. Arguments go to pytest.
source "$(dirname "$0")/environment.sh"
install "[dev]"
cd "$root"
ruff check .
ruff format --check .
mypy
lint-imports
pytest --numprocesses 2 --dist worksteal "$@"
