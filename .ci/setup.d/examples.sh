# shellcheck shell=bash
# The agent frameworks of docs/examples, with their linters and type checkers.
examples_packages=()
command -v npm >/dev/null || examples_packages+=(nodejs npm)
python3 -c 'import ensurepip' 2>/dev/null || examples_packages+=(python3-venv)
if ((${#examples_packages[@]})); then
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${examples_packages[@]}"
fi
examples_venv="$CI_CACHE/examples-$(sha256sum <docs/examples/python/requirements.txt | cut -c1-12)"
if [ ! -e "$examples_venv/complete" ]; then
	python3 -m venv --clear "$examples_venv"
	"$examples_venv/bin/pip" install -q --disable-pip-version-check --no-compile --no-deps -r docs/examples/python/requirements.txt
	touch "$examples_venv/complete"
fi
export CENTINELA_TEST_PYTHON="$examples_venv/bin/python"
npm ci --prefix docs/examples/typescript --cache "$CI_CACHE/npm" --prefer-offline --ignore-scripts --no-audit --no-fund
