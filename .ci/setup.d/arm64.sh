# shellcheck shell=bash
# The emulator that runs the arm64 tests.
if ! command -v qemu-aarch64 >/dev/null; then
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends qemu-user
fi
