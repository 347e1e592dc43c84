package security

import "slices"

// AnalyzerFunc makes an Analyzer of a function.
type AnalyzerFunc func(action Action) Assessment

// Assess calls f.
func (f AnalyzerFunc) Assess(action Action) Assessment { return f(action) }

// Ensemble gives the highest rating of its analyzers, in the order low,
// medium, unknown, high; among equals, the first. An analyzer with no opinion
// abstains, and when all do the risk is unknown.
func Ensemble(analyzers ...Analyzer) Analyzer {
	analyzers = slices.Clone(analyzers)
	return AnalyzerFunc(func(action Action) Assessment {
		var worst Assessment
		for _, analyzer := range analyzers {
			worst.raise(analyzer.Assess(action))
		}
		if worst.Risk == "" {
			return Assessment{Unknown, "unrated", "No analyzer could rate this call. Use another tool for the job."}
		}
		return worst
	})
}

func (a *Assessment) raise(other Assessment) {
	if other.Risk.rank() > a.Risk.rank() {
		*a = other
	}
}

func (r Risk) rated() bool { return r == Low || r == Medium || r == High }

// rank puts unknown above medium, so that a mild opinion cannot hide it.
func (r Risk) rank() int {
	switch r {
	case "":
		return 0
	case Low:
		return 1
	case Medium:
		return 2
	case High:
		return 4
	default:
		return 3
	}
}
