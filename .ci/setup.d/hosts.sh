# shellcheck shell=bash
# The agent hosts that the tests drive, what their jail is made with, and the
# checkers of the OpenCode plugin.
hosts_packages=()
command -v npm >/dev/null || hosts_packages+=(nodejs npm)
command -v ip >/dev/null || hosts_packages+=(iproute2)
for hosts_program in tmux curl; do
	command -v "$hosts_program" >/dev/null || hosts_packages+=("$hosts_program")
done
if ((${#hosts_packages[@]})); then
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${hosts_packages[@]}"
fi
hosts_source=cmd/centinela-pipe/internal/host
hosts_npm=(npm ci --cache "$CI_CACHE/npm" --prefer-offline --ignore-scripts --no-audit --no-fund)
export CENTINELA_HOSTS="$CI_CACHE/hosts"
if ! cmp -s "$hosts_source/hosttest/testdata/package-lock.json" "$CENTINELA_HOSTS/installed"; then
	mkdir -p "$CENTINELA_HOSTS"
	cp "$hosts_source"/hosttest/testdata/package{,-lock}.json "$CENTINELA_HOSTS"
	"${hosts_npm[@]}" --prefix "$CENTINELA_HOSTS"
	chmod -R a+rX "$CENTINELA_HOSTS"
	cp "$CENTINELA_HOSTS/package-lock.json" "$CENTINELA_HOSTS/installed"
fi
"${hosts_npm[@]}" --prefix "$hosts_source/opencode"
