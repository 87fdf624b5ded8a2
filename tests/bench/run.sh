#!/usr/bin/env bash
# Installs the peers, builds, runs the named suites or all, and draws build/bench/chart.svg.
# Fails if a target is missed.
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "$0")/../../deploy/setup.sh"

TABLE=(calls tensorflow formulas products models decoding start dynamics)
BREADTH=(ops zoo footprints crowds cancellation cluster)
ZOO=build/models/zoo

bench() {
  "$PYTHON" -m "tests.bench.$1" "${@:2}" || status=1
}

run_suite() {
  case $1 in
    calls) bench rpc && bench python_client ;;
    tensorflow) bench tensorflow_client ;;
    formulas) bench formula_bench ;;
    products) bench gemm_bench ;;
    models)
      "$TORCH_PYTHON" -m tests.bench.export_models $ZOO resnet
      bench model_bench && bench model_bench $ZOO/resnet.onnx
      ;;
    decoding) PYTHON=$TORCH_PYTHON bench decoding_bench ;;
    start) bench footprint_bench ;;
    dynamics)
      install_python_packages tests/deepmd-requirements.txt "$DEEPMD_PYTHON"
      bench md_bench
      ;;
    ops) bench op_bench ;;
    zoo)
      "$TORCH_PYTHON" -m tests.bench.export_models $ZOO
      bench model_bench --size 1 --size 16 $ZOO/*.onnx && bench model_bench --python $ZOO/*.onnx
      ;;
    footprints)
      "$TORCH_PYTHON" -m tests.bench.export_models $ZOO
      bench footprint_bench $ZOO/*.onnx
      ;;
    crowds) bench crowd_bench ;;
    cluster) bench cluster_bench ;;
    cancellation) bench cancellation_bench ;;
  esac
}

suites=()
(($# > 0)) || set -- "${TABLE[@]}" "${BREADTH[@]}"
for name in "$@"; do
  if [[ $name == table ]]; then
    suites+=("${TABLE[@]}")
  elif [[ " ${TABLE[*]} ${BREADTH[*]} " == *" $name "* ]]; then
    suites+=("$name")
  else
    echo "There is no suite '$name'. There are: table (${TABLE[*]}) ${BREADTH[*]}" >&2
    exit 2
  fi
done

install_packages "${BENCH_PACKAGES[@]}"
install_python_packages tests/requirements.txt
install_python_packages tests/bench/requirements.txt
install_python_packages tests/torch-requirements.txt "$TORCH_PYTHON"
build bench

mkdir -p build/bench
export GRAPHD_BENCH_RESULTS=build/bench/results.jsonl
: >$GRAPHD_BENCH_RESULTS
status=0
for suite in "${suites[@]}"; do run_suite "$suite"; done
"$PYTHON" -m tests.bench.report $GRAPHD_BENCH_RESULTS build/bench/chart.svg
exit $status
