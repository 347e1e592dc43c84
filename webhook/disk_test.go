//go:build integration

package webhook

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
	"github.com/issueresolver/issue-resolver/internal/story"
)

func TestTheOldestDependencyCachesGoFirst(t *testing.T) {
	t.Parallel()
	homes := t.TempDir()
	names := []string{"acme/newest", "other/middle", "acme/oldest"}
	for age, name := range names {
		cache := filepath.Join(homes, name)
		if err := saveHome(t, cache); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(cache, time.Time{}, time.Now().Add(-time.Duration(age)*time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	each := sandbox.CacheSize(filepath.Join(homes, names[0]))
	if err := sandbox.PruneCaches(homes, "*/*", each*5/2, sandbox.EmptyCache); err != nil {
		t.Fatal(err)
	}
	kept := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return sandbox.CacheSize(filepath.Join(homes, name)) < 1_000_000 })
	if !slices.Equal(kept, names[:2]) {
		t.Errorf("%q were kept, of %d bytes each", kept, each)
	}
}

// saveHome has a set-up download a megabyte.
func saveHome(t *testing.T, cache string) error {
	site, err := sandbox.NewSite(t.Context(), sandbox.Config{Kind: story.Sandbox, Dir: t.TempDir(), ScratchDir: t.TempDir(), CacheDir: cache})
	if err != nil {
		return err
	}
	defer site.Close()
	base, err := site.Base(t.Context(), true)
	if err != nil {
		return err
	}
	_, err = base.Run(t.Context(), workspace.Command{Args: []string{"sh", "-c", "head -c 1000000 /dev/urandom > ~/module"}})
	if err = errors.Join(err, base.Close()); err != nil {
		return err
	}
	return site.SaveCache(t.Context())
}
