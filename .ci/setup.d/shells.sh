# shellcheck shell=bash
# The shells against which harmless commands are tested, and their sandbox.
if ! command -v zsh >/dev/null || ! command -v bwrap >/dev/null; then
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends zsh dash bubblewrap
fi
export CENTINELA_POWERSHELL="$CI_CACHE/powershell"
if [ ! -x "$CENTINELA_POWERSHELL/bin/pwsh" ]; then
	shells_conda=$(command -v micromamba || command -v mamba || command -v conda) || {
		echo "PowerShell comes from conda-forge: install micromamba, mamba or conda" >&2
		exit 1
	}
	rm -rf "$CENTINELA_POWERSHELL"
	"$shells_conda" create -q -y -p "$CENTINELA_POWERSHELL" -c conda-forge powershell
fi
