//go:build integration

package sandbox

import (
	"os"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/dockertest"
)

const ordinaryID = dockertest.OrdinaryID

func dockerConfig(t testing.TB) Config {
	config := testConfig(t, Docker)
	config.Image = dockertest.Image
	return config
}

func TestDocker(t *testing.T) {
	address, shared := os.LookupEnv("SANDBOX_TEST_ENGINE")
	if !shared {
		address = dockertest.Start(t)
	}
	t.Setenv("DOCKER_HOST", address)
	t.Run("checks", func(t *testing.T) {
		checkKind(t, dockerConfig)
		checkBoundary(t, dockerConfig)
	})
	expect(t, open(t, dockerConfig(t)), `echo $FROM_IMAGE; ls /usr`, "yes\nbin\nlib\nlib64")
	if os.Geteuid() == 0 {
		again(t, "^TestDocker$", asOrdinaryUser(), "SANDBOX_TEST_ENGINE="+address)
	}

	t.Setenv("DOCKER_HOST", "unix://"+tempDir(t)+"/none")
	_, err := Open(t.Context(), dockerConfig(t))
	expectError(t, err, "cannot reach Docker")
}
