#!/usr/bin/env bash
# Install into .venv, and run the whole job on synthetic data. Arguments go to `slr-tf demo`.
source "$(dirname "$0")/environment.sh"
install "[all]"
slr-tf demo "$@"
