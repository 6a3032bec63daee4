#!/bin/bash
# Unpacks the packages pinned in packages.txt under DIR/train and DIR/heldout,
# one folder a package, for the gather command to read. Nothing is installed
# or run. Needs Debian 12 (after apt-get update), go and npm.
set -euo pipefail
dir=$(realpath -m "${1:?usage: fetch.sh DIR [LIST]}")
list=$(realpath "${2:-$(dirname "$0")/packages.txt}")

# unpack REGISTRY NAME VERSION CHECKSUM fills ./files.
unpack() {
	case $1 in
	deb)
		apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$2=$3" &&
			echo "$4" ./*.deb | sha256sum --check --quiet && dpkg-deb -x ./*.deb files
		;;
	npm)
		npm pack --silent --ignore-scripts "$2@$3" >/dev/null &&
			echo "$4" ./*.tgz | sha256sum --check --quiet && mkdir files && tar -xzf ./*.tgz -C files
		;;
	go)
		go mod download -json "$2@$3" >module && grep -qF "\"Sum\": \"$4\"" module &&
			cp -r --no-preserve=mode "$(sed -n 's/^\t"Dir": "\(.*\)",$/\1/p' module)" files
		;;
	*) false ;;
	esac
}

status=0
while read -r split registry name version checksum; do
	mkdir -p "$dir/$split"
	target=$dir/$split/$registry-$(sed 's/^@//; s|/|-|g' <<<"$name")
	[ -d "$target" ] && continue
	work=$(mktemp -d "$dir/unpack.XXXXXX")
	if (cd "$work" && unpack "$registry" "$name" "$version" "$checksum" </dev/null); then
		mv "$work/files" "$target"
	else
		echo "fetch.sh: could not fetch $name $version with its checksum; Debian keeps replaced versions in its snapshot archive" >&2
		status=1
	fi
	rm -rf "$work"
done < <(grep -Ev '^(#|$)' "$list")
exit $status
