package sandbox

import (
	"strings"
	"testing"
)

func TestRemedyNamesWhatToChange(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ failure, file, content, want string }{
		{"no space left on device", "max_user_namespaces", "0", "sysctl -w user.max_user_namespaces="},
		{"operation not permitted", "unprivileged_userns_clone", "0", "sysctl -w kernel.unprivileged_userns_clone=1"},
		{"permission denied", "apparmor_restrict_unprivileged_userns", "1", "sysctl -w kernel.apparmor_restrict_unprivileged_userns=0"},
		{"operation not permitted", "status", "Seccomp:\t2", "seccomp.json"},
		{"mounting /proc: operation not permitted", "", "", "systempaths=unconfined"},
		{"function not implemented", "", "", "Linux 5.12"},
	} {
		read := func(path string) string {
			if strings.HasSuffix(path, "/"+test.file) {
				return test.content
			}
			return ""
		}
		if got := remedy(test.failure, read, false); !strings.Contains(got, test.want) {
			t.Errorf("%s with %s: %q", test.failure, test.file, got)
		}
		if got := remedy(test.failure, read, true); !strings.Contains(got, "ubuntu-latest") || strings.Contains(got, "seccomp.json") {
			t.Errorf("in Actions, %s with %s: %q", test.failure, test.file, got)
		}
	}
}
