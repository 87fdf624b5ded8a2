#!/usr/bin/env bash
# Installs what is missing, builds graphd, and solves a large linear system inside a daemon.
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "$0")/setup.sh"

install_packages "${BUILD_PACKAGES[@]}"
build default

echo
echo "Solving Poisson's equation by conjugate gradients, with the state in handles:"
coproc DAEMON { exec build/bin/graphd --listen 127.0.0.1:0 --log-level warning --exit-with-stdin; }
read -r greeting <&"${DAEMON[0]}"
echo "$greeting"
GRAPHD_TARGET=${greeting##* } build/bin/conjugate_gradients
echo
echo "That daemon ends now. Start your own with: build/bin/graphd"
