#!/bin/sh
# Git's clean and smudge filter for LFS files. It needs no git-lfs and no network.
# Usage: lfs-filter.sh clean|smudge, with the file on standard input.
set -eu

own=${GIT_DIR:-.git}/lfs
fetched=${0%/*}/lfs
version='version https://git-lfs.github.com/spec/v1'

[ -d "$own" ] || mkdir -p "$own"
input=$own/input.$$
trap 'rm -f "$input"' EXIT
cat >"$input"
size=$(($(wc -c <"$input")))

# object_path OID: sets $object to the object's path in a store.
object_path() {
	rest=${1#??}
	object=objects/${1%"$rest"}/${rest%"${rest#??}"}/$1
}

oid=
if [ "$size" -lt 1024 ] && IFS= read -r first <"$input" && [ "$first" = "$version" ]; then
	oid=$(sed -n 's/^oid sha256:\([0-9a-f]\{64\}\)$/\1/p' "$input")
fi

if [ "$1" = smudge ] && [ -n "$oid" ]; then
	object_path "$oid"
	for store in "$fetched" "$own"; do
		if [ -f "$store/$object" ]; then
			cat "$store/$object"
			exit
		fi
	done
elif [ "$1" = clean ] && [ -z "$oid" ] && [ "$size" -gt 0 ]; then
	oid=$(sha256sum <"$input" 2>/dev/null || shasum -a 256 <"$input")
	oid=${oid%% *}
	object_path "$oid"
	if [ ! -f "$fetched/$object" ]; then
		mkdir -p "$own/${object%/*}"
		mv "$input" "$own/$object"
	fi
	printf '%s\noid sha256:%s\nsize %s\n' "$version" "$oid" "$size"
	exit
fi
cat "$input"
