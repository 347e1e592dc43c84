//go:build integration

package sandbox

import (
	"testing"
	"time"
)

func TestAFingerprintChangesWithTheCheckoutOnly(t *testing.T) {
	t.Parallel()
	site := newSite(t, namespacesConfig(t))
	setUp(t, site, false, "mkdir d; echo 1 | tee a b c d/e")
	ws, last := layer(t, site), ""
	after := func(script string) string {
		succeed(t, ws, script)
		time.Sleep(2 * clockTick)
		return Fingerprint(ws)
	}
	for _, script := range []string{
		"true", "echo 2 >a", "touch -r a /tmp/time; echo 3 >a; touch -r /tmp/time a", "chmod +x b", "rm c", "mv a z", "rm -r d; mkdir d",
	} {
		now := after(script)
		if now == "" || now == last {
			t.Errorf("%s went unseen", script)
		}
		if last = now; after("ls -R; cat b; echo x >/tmp/x") != now {
			t.Errorf("reading was taken for a change after %s", script)
		}
	}
}

func TestARecentWriteIsNotSettled(t *testing.T) {
	now := time.Unix(100, 5e8)
	for age, want := range map[time.Duration]bool{-time.Hour: false, time.Millisecond: false, 100 * time.Millisecond: true, 5e8: false} {
		if settled(now.Add(-age), now) != want {
			t.Errorf("a file of the age %s: want %v", age, want)
		}
	}
}
