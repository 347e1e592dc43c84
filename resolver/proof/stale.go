package proof

import "slices"

// AffectSetup reports whether a change to these paths calls for set-up to run again.
func AffectSetup(paths []string) bool { return slices.ContainsFunc(paths, isManifest) }
