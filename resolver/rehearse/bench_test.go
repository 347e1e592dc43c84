package rehearse

import (
	"fmt"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/gittest"
)

// BenchmarkSearch looks for a commit that changes source and tests, behind many that change only one of the two.
func BenchmarkSearch(b *testing.B) {
	for _, commits := range []int{40, 400} {
		b.Run(fmt.Sprint("commits=", commits), func(b *testing.B) {
			u, _ := gittest.NewUpstream(b, gittest.Files{"a.py": "0", "README.md": ""})
			wanted := u.Commit(gittest.Files{"a.py": "1", "test_a.py": "def test_a():\n    assert f()\n"})
			u.Sh(fmt.Sprintf(`files=(a.py README.md test_a.py)
				for i in $(seq %d); do echo "# $i" >>${files[i %% 3]}; git commit -qam change; done; git repack -adq`, commits))
			for b.Loop() {
				found, _, err := choose(b.Context(), Options{Clone: u.Dir, Last: 1}, b.TempDir())
				gittest.Check(b, err)
				gittest.Equal(b, "the commit", found[0].ID, wanted)
			}
		})
	}
}
