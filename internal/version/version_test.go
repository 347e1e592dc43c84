package version

import "testing"

func TestEachKindOfBuildNamesItsVersion(t *testing.T) {
	const unfilled = "$Format:%h$\n"
	for _, test := range []struct{ build, release, archive, module, want string }{
		{"a release", "v1.2.0", unfilled, "v1.2.0+dirty", "v1.2.0"},
		{"go install", "", unfilled, "v1.2.0", "v1.2.0"},
		{"a clone", "", unfilled, "v1.2.1-0.20270102030405-0123456789ab", "v1.2.1-0.20270102030405-0123456789ab"},
		{"a tag's archive", "", "v1.2.0 0123456\n", "(devel)", "v1.2.0"},
		{"an archive before any tag", "", " 0123456\n", "v9.0.0", "0123456"},
		{"a copy without git", "", unfilled, "(devel)", "devel"},
		{"a test", "", unfilled, "", "devel"},
	} {
		if got := choose(test.release, test.archive, test.module); got != test.want {
			t.Errorf("%s is %q, not %q", test.build, got, test.want)
		}
	}
}
