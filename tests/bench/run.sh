#!/usr/bin/env bash
# Installs the peers, builds, and runs the named suites or all. Fails if a target is missed.
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "$0")/../../deploy/setup.sh"

install_packages "${BENCH_PACKAGES[@]}"
install_python_packages tests/requirements.txt
install_python_packages tests/torch-requirements.txt "$TORCH_PYTHON"
build bench

calls() {
  "$PYTHON" -m tests.bench.rpc || status=1
  "$PYTHON" -m tests.bench.python_client || status=1
}

tensorflow() {
  "$PYTHON" -m tests.bench.tensorflow_client || status=1
}

products() {
  env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE build/bin/gemm_bench || status=1
}

models() {
  "$TORCH_PYTHON" -m tests.bench.export_models build/models/zoo
  "$PYTHON" -m tests.bench.model_bench || status=1
  "$PYTHON" -m tests.bench.model_bench build/models/zoo/*.onnx || status=1
}

decoding() {
  "$TORCH_PYTHON" -m tests.bench.decoding_bench || status=1
}

status=0
(($# > 0)) || set -- calls tensorflow products models decoding
for suite in "$@"; do
  case $suite in
    calls) calls ;;
    tensorflow) tensorflow ;;
    products) products ;;
    models) models ;;
    decoding) decoding ;;
    *) echo "There is no suite '$suite'; there are calls, tensorflow, products, models and decoding." >&2 && exit 2 ;;
  esac
done
exit $status
