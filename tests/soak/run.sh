#!/usr/bin/env bash
# Installs what is missing, builds, and runs the soak, which takes 20 minutes. Try --help.
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "$0")/../../deploy/setup.sh"

install_packages "${TEST_PACKAGES[@]}"
install_python_packages tests/requirements.txt
build default
"$PYTHON" -m tests.soak.soak "$@"
