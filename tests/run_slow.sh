#!/usr/bin/env bash
# The tests that export models with PyTorch, those of the pretrained examples, which it
# downloads, those of workflows against DeePMD-kit, LAMMPS and Slurm, and, as root, those of
# partitions between network namespaces; also those of silent connections. Installs what is missing.
# Arguments go to pytest.
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "$0")/../deploy/setup.sh"

install_packages "${TEST_PACKAGES[@]}" espeak-ng slurmctld slurmd slurm-client munge libnss-wrapper
install_python_packages tests/requirements.txt
install_python_packages tests/deepmd-requirements.txt "$DEEPMD_PYTHON"
install_python_packages tests/torch-requirements.txt "$TORCH_PYTHON"
build tests
"$TORCH_PYTHON" -m pytest --quiet tests/conformance/exporters tests/pretrained "$@"
"$PYTHON" -m pytest --quiet tests/workflow/slow tests/cluster/slow tests/client/python/slow "$@"
