package checkout

import "testing"

// Other systems' file systems refuse such names.
func TestNamesThatAreNotUTF8(t *testing.T) {
	t.Parallel()
	r := newRun(t, files{"old\xe9": "1"})
	want := files{"old\xe9": "2", "dir\xff/new\xe9": "3"}
	want.write(t, r.ws.Root())
	change, _ := r.export()
	equal(t, "exported", r.filesOf(change.Tree), want)
	equal(t, "restored", must(r.repo.Restore(t.Context(), must(r.repo.Save(change)))), change)
}
