#!/usr/bin/env bash
# Installs what is missing, builds, and makes the Debian packages in build/packages.
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "$0")/setup.sh"

install_packages "${BUILD_PACKAGES[@]}" dpkg-dev file
build default
cpack --config build/CPackConfig.cmake
