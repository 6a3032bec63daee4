# shellcheck shell=bash
# The official MCP clients and servers, which the proxy's interoperability tests drive.
if ! command -v npm >/dev/null; then
	apt-get update -qq
	apt-get install -y -qq --no-install-recommends nodejs npm
fi
npm ci --prefix cmd/centinela-pipe/internal/mcp/interop/testdata \
	--cache "$CI_CACHE/npm" --prefer-offline --ignore-scripts --no-audit --no-fund
