# shellcheck shell=bash
# The gateway's tests drive a real browser and a real Redis.
gateway_packages=()
for gateway_program in chromium redis-server; do
	command -v "$gateway_program" >/dev/null || gateway_packages+=("$gateway_program")
done
if ((${#gateway_packages[@]})); then
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${gateway_packages[@]}" fonts-dejavu-core
fi
