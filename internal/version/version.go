// Package version tells which version of resolver was built.
package version

import (
	"cmp"
	_ "embed" // for archive
	"runtime/debug"
	"strings"
)

// release is set by the linker in a release and in the Action's own build.
var release string

// archive is filled in by git archive, which makes GitHub's source downloads.
// The Action reads it too.
//
//go:embed archive.txt
var archive string

// String returns a release's tag, else a version that names the commit, else "devel".
func String() string {
	module := ""
	if info, ok := debug.ReadBuildInfo(); ok {
		module = info.Main.Version
	}
	return choose(release, archive, module)
}

// choose believes an archive before Go, which would describe any repository
// that the archive was unpacked in.
func choose(release, archive, module string) string {
	described, _, _ := strings.Cut(strings.TrimSpace(archive), " ")
	if strings.HasPrefix(described, "$") {
		described = ""
	}
	return cmp.Or(release, described, strings.Trim(module, "()"), "devel")
}
