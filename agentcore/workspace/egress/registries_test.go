package egress

import (
	"fmt"
	"net/http"
	"path/filepath"
	"sync/atomic"
	"testing"
)

// On a busy machine a tool may be killed before it answers, and an index may be overloaded.
func TestASearchThatIsCutShortRefusesNothing(t *testing.T) {
	w := newWorld(t)
	wheels, other := w.site("wheels.test", nil), w.site("other.test", nil)
	var overloaded atomic.Bool
	overloaded.Store(true)
	index := w.site("index.test", http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if overloaded.Load() && r.URL.Path == "/simple/pip/" {
			rw.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		fmt.Fprint(rw, `<a href="`+wheels+`/pip.whl">pip</a>`)
	}))
	pip := w.file("bin/pip", "#!/bin/sh\n[ -e ~/asked ] || { : >~/asked; kill -9 $$; }\n"+
		"echo 'Package Index (default "+index+"/simple).'")
	w.config.Env = append(w.config.Env, "PATH="+filepath.Dir(pip))
	p := w.start(false)
	c := w.client(p, Setup)

	c.expect(503, "GET "+index+"/simple/a/", "User-Agent", "pip/25.0")
	c.expect(200, "GET "+index+"/simple/a/", "User-Agent", "pip/25.0")
	c.expect(503, "GET "+wheels+"/a.whl", "User-Agent", "pip/25.0")
	overloaded.Store(false)
	c.expect(200, "GET "+wheels+"/a.whl", "User-Agent", "pip/25.0")
	if refused := p.Refused(); len(refused) > 0 {
		t.Errorf("refused %v", refused)
	}
	c.expect(403, "GET "+other, "User-Agent", "pip/25.0")
}
