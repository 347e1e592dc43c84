//go:build integration

package ship

import (
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/dockertest"
	"github.com/issueresolver/issue-resolver/internal/story"
)

func TestAContainerJobIsToldWhatTheSandboxNeeds(t *testing.T) {
	t.Parallel()
	engine, dir := dockertest.Start(t), t.TempDir()
	sh(t, dir, `tar -xzf "$DIST/`+linuxTar+`" resolver; mkdir -m 1777 tmp`, "DIST="+release(t))
	doctor := func(options string) string {
		said := sh(t, dir, `docker run --rm --network=none -e GITHUB_ACTIONS=true -e HOME=/tmp/home -w /tmp/job `+options+
			` -v "$PWD/resolver:/resolver:ro" -v "$PWD/tmp:/tmp" `+dockertest.Image+` /resolver doctor || true`, "DOCKER_HOST="+engine)
		return strings.Join(strings.Fields(said), " ")
	}
	story.Holds(t, doctor(""), "failed sandbox", "options: --privileged")
	// Not every machine can grant --privileged, so these are the three limits that it lifts for the sandbox.
	const lifted = "--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined"
	story.Holds(t, doctor(lifted), "ok sandbox")
}
