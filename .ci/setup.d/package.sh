# shellcheck shell=bash
# zip for the Windows archives, and the shells whose completions are tested.
package_programs=()
for package_program in zip zsh fish; do
	command -v "$package_program" >/dev/null || package_programs+=("$package_program")
done
if ((${#package_programs[@]})); then
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${package_programs[@]}"
fi
