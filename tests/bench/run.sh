#!/usr/bin/env bash
# Installs the peers, builds, and runs every benchmark. Fails if a target is missed.
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "$0")/../../deploy/setup.sh"

install_packages "${BENCH_PACKAGES[@]}"
install_python_packages tests/requirements.txt
build bench

status=0
"$PYTHON" -m tests.bench.rpc || status=1
env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE build/bin/gemm_bench || status=1
"$PYTHON" -m tests.bench.minilm_bench || status=1
exit $status
