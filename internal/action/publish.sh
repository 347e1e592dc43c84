#!/usr/bin/env bash
# Publishes GoReleaser's archives in ./dist as the prerelease of $GITHUB_SHA, where install.sh
# looks for them, and deletes the prereleases that have expired. It can be repeated.
set -euo pipefail

readonly days=90 tag=build-$GITHUB_SHA

# Oldest first, as lines of "SECONDS TAG".
builds=$(gh api --paginate 'repos/{owner}/{repo}/releases?per_page=100' --jq '.[]
  | select(.prerelease and (.draft | not) and (.tag_name | test("^build-[0-9a-f]{40}$")))
  | "\(.published_at | fromdate) \(.tag_name)"' | sort -n)

if [[ $builds != *" $tag"* ]]; then
  (cd dist && sha256sum --check --strict checksums.txt)
  # gh keeps the release a draft until every file is uploaded, so nobody sees half of it.
  gh release create "$tag" dist/resolver_*.tar.gz dist/checksums.txt --prerelease --target "$GITHUB_SHA" \
    --title "Build of ${GITHUB_SHA:0:12}" \
    --notes "This commit of main passed CI. The Action downloads these files. They are kept for $days days after the next build is published."
fi

# A build's days count from its successor, so the newest stays however long main is quiet or red.
awk -v limit=$(($(date +%s) - days * 86400)) 'NR > 1 && $1 < limit { print previous } { previous = $2 }' <<<"$builds" |
  xargs -r -n 1 gh release delete --cleanup-tag --yes
