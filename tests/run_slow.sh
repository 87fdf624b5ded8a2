#!/usr/bin/env bash
# The tests that export models with PyTorch, and those of the pretrained examples, which it
# downloads. Installs what is missing. Arguments go to pytest.
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "$0")/../deploy/setup.sh"

install_packages "${TEST_PACKAGES[@]}" espeak-ng
install_python_packages tests/torch-requirements.txt "$TORCH_PYTHON"
build default
"$TORCH_PYTHON" -m pytest --quiet tests/conformance/exporters tests/pretrained "$@"
