#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. Arguments go to pytest.
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "$0")/../deploy/setup.sh"

install_packages "${TEST_PACKAGES[@]}"
install_python_packages tests/requirements.txt
build tests
ctest --test-dir build --output-on-failure --timeout 600
"$PYTHON" -m pytest --quiet "$@"
