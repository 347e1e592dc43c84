package recipe

import (
	"io"

	"github.com/issueresolver/issue-resolver/resolver/proof/results"
)

// Runner says how a language's test runners are made to leave reports in $RESOLVER_PROOF/reports.
// A runner that writes JUnit XML into the tree, or prints TAP, needs none of it.
// Reports in $RESOLVER_PROOF/others count like those in the tree: their runner keeps its exit status.
type Runner struct {
	// Env is bash that runs ahead of a test command.
	Env string
	// Files are written to $RESOLVER_PROOF, by their names there.
	Files map[string]string
	// Shim is the body of a bash function that stands in for each of Programs.
	// It can use what proof/shim.sh defines.
	Shim     string
	Programs []string
	// Reports gives the readers of reports, by extension. Any other report is JUnit XML.
	Reports map[string]Reader
}

// Reader adds the tests in a report to a set. root is the repository's folder.
type Reader func(tests *results.Set, report io.Reader, root string) error

// rootless makes a Reader of one whose names hold no paths.
func rootless(read func(*results.Set, io.Reader) error) Reader {
	return func(tests *results.Set, report io.Reader, _ string) error { return read(tests, report) }
}

// Runners returns those of all languages.
func Runners() []Runner {
	var runners []Runner
	for _, l := range languages {
		runners = append(runners, l.runner)
	}
	return runners
}
