package search

import (
	"strings"
	"testing"
)

func FuzzPathspecs(f *testing.F) {
	f.Add("a/{b,{c,d}}/*.{go,}")
	f.Add(":(exclude)}{")
	f.Fuzz(func(t *testing.T, glob string) {
		specs, _ := pathspecs(glob)
		for _, spec := range specs {
			if !strings.HasPrefix(spec, ":(glob)") || expandOnce(spec) != nil || len(specs) > maxAlternatives {
				t.Fatalf("%q gives %q", glob, specs)
			}
		}
	})
}
