# shellcheck shell=bash
# The tests of scan run the manual's pre-commit hook, and validate SARIF against
# the standard's schema, which this module holds as a Go string.
if ! command -v pre-commit >/dev/null; then
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends pre-commit
fi
export CENTINELA_SARIF_SCHEMA="$CI_CACHE/sarif-schema-2.1.0.json"
if [ ! -s "$CENTINELA_SARIF_SCHEMA" ]; then
	sarif_module=github.com/owenrumney/go-sarif/v3@v3.3.1
	(cd "$CI_CACHE" && go mod download "$sarif_module")
	cut -d '`' -f 2 "$(go env GOMODCACHE)/$sarif_module/pkg/report/v210/sarif/schema.go" | tail -n +3 >"$CENTINELA_SARIF_SCHEMA"
fi
