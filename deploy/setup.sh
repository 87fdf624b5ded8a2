# Functions for the scripts that set up a Debian 12 machine. Source it; it moves to the checkout.
# shellcheck shell=bash

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

BUILD_PACKAGES=(
  g++ cmake ninja-build ccache pkg-config
  libgrpc++-dev protobuf-compiler protobuf-compiler-grpc libprotobuf-dev
  libssl-dev libre2-dev libc-ares-dev zlib1g-dev
  libeigen3-dev libhwy-dev libspdlog-dev libcli11-dev libonnx-dev libleveldb-dev libisal-dev
  prometheus-cpp-dev libcivetweb-dev nlohmann-json3-dev
  libyaml-cpp-dev libxxhash-dev
)
TEST_PACKAGES=("${BUILD_PACKAGES[@]}" catch2 graphviz python3-venv ca-certificates openssl chromium iproute2)
# shellcheck disable=SC2034
BENCH_PACKAGES=("${TEST_PACKAGES[@]}" libopenblas-dev libdnnl-dev)
# shellcheck disable=SC2034
SANITIZER_PACKAGES=("${TEST_PACKAGES[@]}" clang lld llvm libclang-rt-dev)
PYTHON=build/venv/bin/python
# transformers needs an older tokenizers than the tests do, so PyTorch has a Python of its own.
# shellcheck disable=SC2034
TORCH_PYTHON=build/torch-venv/bin/python
# So has DeePMD-kit, which is built against one release of TensorFlow.
# shellcheck disable=SC2034
DEEPMD_PYTHON=build/deepmd-venv/bin/python

# Installs those of the given packages that are missing.
install_packages() {
  local package missing=() as_root=()
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt-get here. Install the equivalents of: $*" >&2
    return
  fi
  for package in "$@"; do
    dpkg-query --show --showformat '${db:Status-Status}\n' "$package" 2>/dev/null |
      grep -qx installed || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing with apt-get: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Installs a requirements file for a Python (by default $PYTHON), unless that has been done since
# the file last changed.
install_python_packages() {
  local python=${2:-$PYTHON}
  local venv=${python%/bin/python}
  local stamp="$venv/installed-${1//\//-}"
  cmp -s "$1" "$stamp" && return
  echo "Installing into $venv with pip: $(sed 's/#.*//' "$1" | xargs)"
  [[ -x $python ]] || /usr/bin/python3 -m venv "$venv"
  "$python" -m pip install --quiet --requirement "$1"
  cp "$1" "$stamp"
}

# Builds a preset of CMakePresets.json: all of it, or the targets that follow. The sanitizers'
# presets have folders of their own, and the rest share build/.
build() {
  cmake --preset "$1" --log-level=WARNING >/dev/null
  local folder=build
  [[ $1 != ?san ]] || folder=build-$1
  cmake --build "$folder" --target "${2:-all}" "${@:3}"
}
