#!/usr/bin/env bash
# Install into .venv, and run every check. Arguments go to pytest.
source "$(dirname "$0")/environment.sh"
install "[dev]"
cd "$root"
ruff check .
ruff format --check .
mypy
lint-imports
sphinx-build --fresh-env --fail-on-warning --quiet docs/reference build/reference
pytest --numprocesses 2 --dist worksteal "$@"
