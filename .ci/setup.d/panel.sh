# shellcheck shell=bash
# The linter and the type checker of the panel's scripts.
if ! command -v npm >/dev/null; then
	apt-get update -qq
	apt-get install -y -qq --no-install-recommends nodejs npm
fi
npm ci --prefix cmd/centinela-pipe/internal/gateway/panel \
	--cache "$CI_CACHE/npm" --prefer-offline --ignore-scripts --no-audit --no-fund
