#!/usr/bin/env bash
# The tests of what is shipped: the packages, the libraries from outside the checkout, the examples
# in other languages and the Kubernetes manifests. Installs what is missing. Arguments go to pytest.
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "$0")/../deploy/setup.sh"

install_packages "${TEST_PACKAGES[@]}" dpkg-dev file git jq systemd ruby ruby-grpc \
  golang-go golang-google-grpc-dev golang-github-golang-protobuf-1-5-dev protoc-gen-go protoc-gen-go-grpc
install_python_packages tests/requirements.txt

# Debian has none of these.
PATH=$PATH:$PWD/build/tools/bin
if ! hash grpcurl etcd kube-apiserver kubectl 2>/dev/null; then
  if ! hash micromamba 2>/dev/null; then
    echo "Put grpcurl, etcd, kube-apiserver and kubectl on PATH, or micromamba to fetch them." >&2
    exit 1
  fi
  micromamba create --yes --quiet --prefix "$PWD/build/tools" --channel conda-forge \
    grpcurl etcd kubernetes-server kubernetes-client
fi

build default
"$PYTHON" -m pytest --quiet tests/shipping "$@"
