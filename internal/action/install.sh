#!/usr/bin/env bash
# Puts resolver in $RUNNER_TEMP/resolver-program for action.yml, and changes nothing else in the job.
# It takes the binary that the inputs name, else the one published for this commit, else it builds one.
set -euo pipefail

source_dir=$(cd "$(dirname "$0")/../.." && pwd)
readonly source_dir program_dir=$RUNNER_TEMP/resolver-program
readonly download=$program_dir/download stamp_file=internal/version/archive.txt

fail() {
  echo "::error title=resolver::$1"
  exit 1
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

# Saves an address as $download, or sets reason.
fetch() {
  reason='curl is not installed'
  command -v curl >/dev/null || return 1
  reason=$(curl --fail --silent --show-error --location --globoff --retry 2 --connect-timeout 10 --max-time 120 \
    --output "$download" --url "$1" 2>&1 | tail -n 1)
}

download_matches() {
  local digest
  digest=$(if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$download")
  [[ ${digest%% *} == "$(tr A-F a-f <<<"$1")" ]]
}

# The download is a release's archive, or the program itself.
unpack() {
  if gzip -t <"$download" 2>/dev/null; then
    tar -xzf "$download" -C "$program_dir" || fail "The archive of resolver could not be unpacked."
    rm "$download"
  else
    chmod +x "$download"
    mv "$download" "$program_dir/resolver"
  fi
}

# An address can hold a password, so no message repeats it.
install_named() {
  [[ -n $BINARY && $BINARY_SHA256 =~ ^[0-9a-fA-F]{64}$ ]] ||
    fail "The inputs binary and binary-sha256 go together: an address or a path, and the 64 digits that sha256sum prints for that file."
  if [[ $BINARY =~ ^https?:// ]]; then
    fetch "$BINARY" || fail "The input binary could not be downloaded ($reason). If it takes a login, download it in an earlier step and give its path."
  else
    [[ -f $BINARY ]] || fail "The input binary is neither an http(s) address nor a file on this runner."
    cat <"$BINARY" >"$download"
  fi
  download_matches "$BINARY_SHA256" || fail "The file that the input binary names does not match binary-sha256, and was not run."
  unpack
  origin='named by the input binary and verified by its checksum'
}

in_source() { git -C "$source_dir" "$@"; }

# Sets repository, commit and release, each as far as it is known. A runner does not tell an
# action its commit, but it fetches the action as git's archive, in which $stamp_file is filled in.
identify() {
  local stamp ref='' name
  repository='' commit='' release=''
  stamp=$(<"$source_dir/$stamp_file")
  # Within another composite action, the github context describes that one, so the folder comes first.
  if [[ $source_dir =~ /_actions/([^/]+/[^/]+)/(.+)$ ]]; then
    repository=${BASH_REMATCH[1]} ref=${BASH_REMATCH[2]}
  elif [[ -n ${ACTION_REF:-} && $source_dir == *"$ACTION_REF" ]]; then
    repository=$ACTION_REPOSITORY ref=$ACTION_REF
  elif [[ -e $source_dir/.git && -z $(in_source status --porcelain 2>&1) ]]; then # uses: ./
    stamp=$(in_source archive HEAD "$stamp_file" | tar -xOf -)
    if [[ $(in_source remote get-url origin 2>&1) =~ ^"$GITHUB_SERVER_URL"/([^/]+/[^/]+)$ ]]; then
      repository=${BASH_REMATCH[1]%.git}
    fi
  fi
  if [[ $stamp =~ \ ([0-9a-f]{40,})$ ]]; then commit=${BASH_REMATCH[1]}; fi
  for name in "${stamp%% *}" "$ref"; do
    if [[ $name =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?$ ]]; then release=$name; fi
  done
}

# Sets reason if this tag has no binary to be had, and ends the job if it has a wrong one.
install_published() {
  local -r files=$GITHUB_SERVER_URL/$repository/releases/download/$1 name=resolver_$target.tar.gz
  local expected
  fetch "$files/checksums.txt" || return 1
  expected=$(awk -v name="$name" '$2 == name { print $1 }' "$download")
  reason="checksums.txt does not list $name"
  [[ -n $expected ]] && fetch "$files/$name" || return 1
  download_matches "$expected" ||
    fail "$name of $repository $1 does not match its checksum, and was not run. Run the job again; if this stays, tell that repository's maintainers."
  unpack
  origin="downloaded from $repository $1 and verified by its checksum"
}

# actions/setup-go would change the Go of the job's later steps and of the
# sandbox. Any Go since 1.21 fetches the one that go.mod names, for itself alone.
build() {
  local -r remedy='use a release of this action, or set the inputs binary and binary-sha256'
  local go
  go=$(command -v go || printf '%s\n' "${RUNNER_TOOL_CACHE:-}"/go/*/*/bin/go | tail -n 1)
  [[ -x $go ]] || fail "$1 Building resolver needs Go 1.21 or later, which this runner lacks. Install it, $remedy."
  echo "::warning title=resolver::$1 So resolver is built from source, which takes minutes. To start in seconds, $remedy."
  cd "$source_dir"
  env -u GOOS -u GOARCH -u GOROOT GOTOOLCHAIN=auto GOWORK=off GOFLAGS=-modcacherw CGO_ENABLED=0 \
    GOCACHE="${GOCACHE:-$program_dir-build}" GOMODCACHE="${GOMODCACHE:-$program_dir-modules}" \
    "$go" build -trimpath -o "$program_dir/resolver" \
    -ldflags "-s -w -X github.com/issueresolver/issue-resolver/internal/version.release=$release" ./cmd/resolver ||
    fail "Building resolver failed, as the step's log shows. Instead, $remedy."
  origin='built from source'
}

install_own() {
  local tag tried=''
  identify
  if [[ -z $repository || -z $release$commit ]]; then
    build "This copy of the action is not an unchanged commit of a repository on $GITHUB_SERVER_URL, so it has no published binary."
    return
  fi
  # publish.sh names the prerelease of a commit.
  for tag in $release ${commit:+build-$commit}; do
    if install_published "$tag"; then return; fi
    tried+=" Tried $tag: ${reason%.}."
  done
  build "No binary could be downloaded from $GITHUB_SERVER_URL/$repository.$tried A commit of main has one from when its CI passes until 90 days after the next is published. A private repository's cannot be downloaded."
}

target=$(platform) || fail "There is no build for $RUNNER_OS on $RUNNER_ARCH. Use a Linux runner, such as ubuntu-latest."
rm -rf "$program_dir"
mkdir -p "$program_dir"
if [[ -n $BINARY$BINARY_SHA256 ]]; then install_named; else install_own; fi
version=$("$program_dir/resolver" --version) || fail "The binary does not start on this runner, which needs the one for $target."
echo "Using $version, $origin."
