#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. Arguments go to pytest.
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "$0")/../deploy/setup.sh"

install_packages "${TEST_PACKAGES[@]}"
install_python_packages tests/requirements.txt
build tests
# The tests use the package's source tree. This shows that it also installs, and finds the daemon.
"$PYTHON" -m pip install --quiet --force-reinstall --no-deps ./client/python
"$PYTHON" -I -c 'import graphd; s = graphd.Session(); assert s.run(s.constant(6) * 7) == 42'
ctest --test-dir build --output-on-failure --timeout 600
"$PYTHON" -m pytest --quiet "$@"
