package results

import (
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"
)

type goEvent struct {
	Action, Package, Test, Output, ImportPath, FailedBuild string
}

// ReadGo adds the events of go test -json.
func (s *Set) ReadGo(r io.Reader) error {
	reader := goReader{set: s, output: buffers{}, running: map[string]map[string]bool{}, failed: map[string]bool{}}
	reader.panicked = map[string]bool{}
	return eachLine(r, func(line string) {
		var event goEvent
		if json.Unmarshal([]byte(line), &event) == nil {
			reader.take(event)
		}
	})
}

type goReader struct {
	set      *Set
	output   buffers
	running  map[string]map[string]bool // by package, the tests that have not ended
	failed   map[string]bool            // the packages with a failing test
	panicked map[string]bool
}

func (g *goReader) take(event goEvent) {
	name := event.Package
	if event.Test != "" {
		name += "." + event.Test
	}
	switch event.Action {
	case "build-output":
		g.output.write("build "+event.ImportPath, event.Output)
	case "output":
		// A panic ends the package's other tests too.
		g.panicked[event.Package] = g.panicked[event.Package] || strings.HasPrefix(event.Output, "panic: ")
		if !strings.HasPrefix(event.Output, "=== ") {
			g.output.write(name, event.Output)
		}
	case "run":
		if g.running[event.Package] == nil {
			g.running[event.Package] = map[string]bool{}
		}
		g.running[event.Package][name] = true
	case "pass", "fail", "skip":
		if event.Test == "" {
			g.endPackage(event)
		} else {
			status := map[string]Status{"pass": Passed, "fail": Failed, "skip": Skipped}[event.Action]
			g.endTest(event.Package, name, status)
		}
	}
}

func (g *goReader) endTest(pkg, name string, status Status) {
	g.set.add(name, status, g.output[name].String())
	g.failed[pkg] = g.failed[pkg] || status == Failed
	delete(g.output, name)
	delete(g.running[pkg], name)
}

func (g *goReader) endPackage(event goEvent) {
	if event.Action == "fail" {
		g.set.CutShort = g.set.CutShort || g.panicked[event.Package] || len(g.running[event.Package]) > 0
		// A test that exits, crashes or times out gets no event of its own.
		for _, name := range slices.Sorted(maps.Keys(g.running[event.Package])) {
			g.output.write(name, g.output[event.Package].String())
			g.endTest(event.Package, name, Failed)
		}
		if !g.failed[event.Package] {
			output := g.output["build "+event.FailedBuild].String() + g.output[event.Package].String()
			g.set.add(event.Package, Broken, output)
		}
	}
	delete(g.output, event.Package)
	delete(g.running, event.Package)
}
