# Sourced by demo.sh and test.sh: makes .venv if need be, installs into it, and activates it.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

install() {
    [ -x "$root/.venv/bin/python" ] || "${PYTHON:-python3}" -m venv "$root/.venv"
    source "$root/.venv/bin/activate"
    python -m pip install --quiet uv
    uv pip install --quiet --compile-bytecode --editable "$root$1"
}
