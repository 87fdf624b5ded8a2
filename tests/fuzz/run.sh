#!/usr/bin/env bash
# tests/fuzz/run.sh [SECONDS [FUZZER...]]
# Installs what is missing, builds the fuzzers, and gives each that much processor time, by default
# ten minutes. It fails on a finding, and leaves the input and the log in build-asan/fuzz/.
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "$0")/../../deploy/setup.sh"

seconds=${1:-600}
fuzzers=("${@:2}")
((${#fuzzers[@]} > 0)) || fuzzers=(npy xyz workflow checkpoint requests onnx tensorflow)
work=build-asan/fuzz

install_packages "${SANITIZER_PACKAGES[@]}"
build asan fuzzers
if [[ ! -d $work/seeds ]]; then
  echo "Running the tests, whose requests and files become the seeds."
  install_python_packages tests/requirements.txt
  build tests
  "$PYTHON" -m tests.fuzz.seeds "$work/unfinished"
  mv "$work/unfinished" "$work/seeds"
fi

TMPDIR=$(mktemp --directory)
trap 'rm -rf "$TMPDIR"' EXIT
export TMPDIR UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1
export ASAN_OPTIONS=allocator_may_return_null=1:quarantine_size_mb=32:malloc_context_size=4

status=0
for name in "${fuzzers[@]}"; do
  program=build-asan/bin/${name}_fuzzer
  [[ $name != @(requests|onnx|tensorflow|checkpoint) ]] || program=build-asan/bin/calls_fuzzer
  # The fuzzers count processor time to find a hang; an allocation this large has escaped its quota.
  command=("$program" -timeout=600 -malloc_limit_mb=256 -rss_limit_mb=4096 -close_fd_mask=3
    -detect_leaks=0 -entropic=0 -use_counters=0 -max_len=32768
    -print_final_stats=1 "-artifact_prefix=$PWD/$work/$name-" "$work/corpus/$name")
  log=$work/$name.log
  : >"$log"
  [[ -d $work/corpus/$name ]] || {
    mkdir -p "$work/corpus/$name"
    "${command[@]}" -merge=1 "$work/seeds/$name" 2>>"$log"
  }
  if (ulimit -St "$seconds" && exec "${command[@]}") 2>>"$log" && ! grep -q '^SUMMARY' "$log"; then
    echo "$name: no finding in $(sed -n 's/^stat::number_of_executed_units: *//p' "$log") inputs," \
      "which cover $(grep -o 'cov: [0-9]*' "$log" | tail -1 | tr -dc 0-9) edges"
  else
    echo "$name: see $log"
    grep -E '^(FINDING|SUMMARY)|Test unit written' "$log" || true
    status=1
  fi
done
exit $status
