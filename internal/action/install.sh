#!/usr/bin/env bash
# Puts resolver in $PROGRAM_DIR for action.yml, and changes nothing else in the job.
#
#   install.sh download   fetches this version's release. Without one, it sets the output "key"
#   install.sh build      builds the source beside this script
set -euo pipefail

source_dir=$(cd "$(dirname "$0")/../.." && pwd)
readonly source_dir

fail() {
  echo "::error title=resolver::$1"
  exit 1
}

sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

# Sets repository and version. Within another composite action, the github
# context describes that one, so the folder that the runner chose comes first.
identify() {
  local described
  repository='' version=''
  if [[ $source_dir =~ /_actions/([^/]+/[^/]+)/(.+)$ ]]; then
    repository=${BASH_REMATCH[1]} version=${BASH_REMATCH[2]}
  elif [[ -n ${ACTION_REF:-} && $source_dir == *"$ACTION_REF" ]]; then
    repository=$ACTION_REPOSITORY version=$ACTION_REF
  fi
  # This names the release also where the ref is a commit or a moving tag.
  read -r described _ <"$source_dir/internal/version/archive.txt"
  if [[ $described != '$'* ]] && ! is_release "$version"; then version=$described; fi
}

is_release() {
  [[ $1 =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?$ ]]
}

platform() {
  case "$RUNNER_OS $RUNNER_ARCH" in
    'Linux X64') echo linux_amd64 ;;
    'Linux ARM64') echo linux_arm64 ;;
    'macOS X64') echo darwin_amd64 ;;
    'macOS ARM64') echo darwin_arm64 ;;
    *) return 1 ;;
  esac
}

fetch() {
  curl --fail --silent --show-error --location --retry 2 --connect-timeout 10 --max-time 120 \
    "$GITHUB_SERVER_URL/$repository/releases/download/$version/$1"
}

# Fails if there is no release to be had, and ends the job if there is a wrong one.
download_release() {
  local -r name="resolver_$1.tar.gz" archive="$PROGRAM_DIR.tar.gz"
  local expected
  [[ -n $repository ]] && is_release "$version" || return 1
  expected=$(fetch checksums.txt | awk -v name="$name" '$2 == name { print $1 }') || return 1
  [[ -n $expected ]] && fetch "$name" >"$archive" || return 1
  [[ $(sha256 <"$archive") == "$expected" ]] ||
    fail "$name of $repository $version does not match its checksum, and was not run. Run the job again; if this stays, tell that repository's maintainers."
  tar -xzf "$archive" -C "$PROGRAM_DIR" || fail "$name could not be unpacked."
  rm "$archive"
}

source_digest() {
  cd "$source_dir"
  {
    echo "$version"
    find . -name .git -prune -o -type f -print | LC_ALL=C sort | git hash-object --no-filters --stdin-paths
  } | sha256
}

download() {
  local target
  target=$(platform) || fail "There is no build for $RUNNER_OS on $RUNNER_ARCH. Use a Linux runner, such as ubuntu-latest."
  rm -rf "$PROGRAM_DIR"
  mkdir -p "$PROGRAM_DIR"
  if download_release "$target"; then
    echo "Downloaded resolver $version and verified its checksum."
  else
    echo "No release was found for ${version:-this copy of the action}, so it is built from source or taken from the cache."
    echo "key=resolver-$target-$(source_digest)" >>"$GITHUB_OUTPUT"
  fi
}

# actions/setup-go would change the Go of the job's later steps and of the
# sandbox. Any Go since 1.21 fetches the one that go.mod names, for itself alone.
build() {
  local go
  go=$(command -v go || printf '%s\n' "${RUNNER_TOOL_CACHE:-}"/go/*/*/bin/go | tail -n 1)
  [[ -x $go ]] || fail "Building resolver needs Go 1.21 or later on the runner. Install it, or use a release of this action."
  cd "$source_dir"
  env -u GOOS -u GOARCH -u GOROOT GOTOOLCHAIN=auto GOWORK=off GOFLAGS=-modcacherw CGO_ENABLED=0 \
    GOCACHE="${GOCACHE:-$PROGRAM_DIR-build}" GOMODCACHE="${GOMODCACHE:-$PROGRAM_DIR-modules}" \
    "$go" build -trimpath -o "$PROGRAM_DIR/resolver" \
    -ldflags "-s -w -X github.com/issueresolver/issue-resolver/internal/version.release=$version" ./cmd/resolver
  echo "Built $("$PROGRAM_DIR/resolver" --version)."
}

identify
case ${1:-} in
  download | build) "$1" ;;
  *) fail "Call install.sh with download or build." ;;
esac
