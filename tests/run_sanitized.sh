#!/usr/bin/env bash
# tests/run_sanitized.sh [asan|tsan] [ARGUMENT...]
# Installs what is missing, and runs the tests under AddressSanitizer with UndefinedBehaviorSanitizer
# and then under ThreadSanitizer, or under the one that is named. A report from any process fails
# the run. Further arguments go to pytest.
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "$0")/../deploy/setup.sh"

presets=(asan tsan)
if [[ ${1:-} == ?san ]]; then
  presets=("$1")
  shift
fi

install_packages "${SANITIZER_PACKAGES[@]}"
install_python_packages tests/requirements.txt

status=0
for preset in "${presets[@]}"; do
  build "$preset"
  export GRAPHD_BUILD=$PWD/build-$preset
  reports=$GRAPHD_BUILD/reports
  rm -rf "$reports"
  mkdir "$reports"
  # Tests ask for more memory than there is, and one loads a library ahead of the sanitizer's.
  options=log_path=$reports/report:allocator_may_return_null=1
  export ASAN_OPTIONS=$options:verify_asan_link_order=0:detect_stack_use_after_return=1
  export UBSAN_OPTIONS=$options:print_stacktrace=1
  export TSAN_OPTIONS=$options:suppressions=$PWD/tests/support/tsan_suppressions.txt

  ctest --test-dir "$GRAPHD_BUILD" --output-on-failure --timeout 3600 || status=1
  "$PYTHON" -m pytest --quiet -m 'not native_memory' "$@" || status=1
  # A refused allocation leaves a warning, which is no finding.
  if grep --recursive --files-with-matches -E '^SUMMARY|runtime error' "$reports" | xargs -r cat | grep ''; then
    status=1
  fi
done
((status != 0)) || echo "The sanitizers found nothing."
exit $status
