package recipe

import (
	"maps"
	"slices"
)

// Following returns r for another tree, where was is what the manifests of r's tree give, and now what
// the other's do. Only what r has from manifests follows them, so a workflow's set-up stays as it is.
func (r Recipe) Following(was, now Recipe) Recipe {
	r.Versions = followed(r.Versions, was.Versions, now.Versions)
	fromManifests := r.Setup == was.Setup || was.Setup != "" && r.Covers(was)
	if !fromManifests {
		return r
	}
	replaced := parts(was.Setup)
	others := slices.DeleteFunc(parts(r.Setup), func(part string) bool { return slices.Contains(replaced, part) })
	if now.Setup != was.Setup {
		r.Setup = join(slices.Concat(parts(now.Setup), others))
	}
	r.Builds = r.Builds || now.Builds
	r.Folders = followed(r.Folders, was.Folders, now.Folders)
	return r
}

// followed returns a copy of own, in which the entries that were as in was are as in now.
func followed(own, was, now map[string]string) map[string]string {
	result := map[string]string{}
	maps.Copy(result, now)
	for key, value := range own {
		if before, known := was[key]; !known || before != value {
			result[key] = value
		}
	}
	return result
}

// AlsoChecking returns r with the parts of other's check that its own lacks.
func (r Recipe) AlsoChecking(other Recipe) Recipe {
	checks := r.Checks()
	for _, part := range other.Checks() {
		checks = appendNew(checks, part)
	}
	r.Check = join(checks)
	return r
}
