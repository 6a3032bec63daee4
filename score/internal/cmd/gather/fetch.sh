#!/bin/bash
# Unpacks the packages named in packages.txt under DIR/train and DIR/heldout,
# one folder a package, for the gather command to read. Nothing is installed
# or run. Needs Debian 12 (after apt-get update), go and npm.
set -euo pipefail
dir=$(realpath -m "${1:?usage: fetch.sh DIR}")
list=$(realpath "$(dirname "$0")/packages.txt")

# unpack REGISTRY NAME fills ./files.
unpack() {
	case $1 in
	deb) apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$2" && dpkg-deb -x ./*.deb files ;;
	npm) npm pack --silent --ignore-scripts "$2" >/dev/null && mkdir files && tar -xzf ./*.tgz -C files ;;
	go) from=$(go mod download -json "$2" | sed -n 's/^\t"Dir": "\(.*\)",$/\1/p') && cp -r --no-preserve=mode "$from" files ;;
	esac
}

status=0
while read -r split registry names; do
	mkdir -p "$dir/$split"
	for name in $names; do
		target=$dir/$split/$registry-$(sed 's/^@//; s/@.*//; s|/|-|g' <<<"$name")
		[ -d "$target" ] && continue
		work=$(mktemp -d "$dir/unpack.XXXXXX")
		if (cd "$work" && unpack "$registry" "$name" </dev/null); then
			mv "$work/files" "$target"
		else
			echo "fetch.sh: could not fetch $name" >&2
			status=1
		fi
		rm -rf "$work"
	done
done < <(grep -Ev '^(#|$)' "$list")
exit $status
