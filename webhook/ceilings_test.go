package webhook

import (
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

func TestTheTimeoutCeilingOnlyLowers(t *testing.T) {
	t.Parallel()
	s := &Server{Options: Options{Limits: DefaultLimits()}}
	for asked, want := range map[time.Duration]time.Duration{time.Minute: time.Minute, 100 * time.Hour: 2 * time.Hour} {
		settings := config.Config{Timeout: asked}
		if err := s.restrict(&settings, trigger.Trigger{}); err != nil || settings.Timeout != want {
			t.Errorf("%s became %s: %v", asked, settings.Timeout, err)
		}
	}
}
