//go:build integration

package sandbox

import (
	"fmt"
	"testing"
	"time"
)

// BenchmarkApplyAndUndo edits files in a draft, and times putting them in place and taking them back.
func BenchmarkApplyAndUndo(b *testing.B) {
	for _, count := range []int{50, 500} {
		b.Run(fmt.Sprint("files=", count), func(b *testing.B) {
			config, files := namespacesConfig(b), map[string]string{}
			for i := range count {
				files[fmt.Sprintf("src/%d/%d.txt", i/10, i)] = "before\n"
			}
			plant(b, config.Dir, files)
			var applying, undoing time.Duration
			for b.Loop() {
				draft := Draft(tempDir(b))
				ws := closing(b)(draft.Open(b.Context(), config))
				succeed(b, ws, "sed -i s/before/after/ src/*/*")
				must(b, ws.Close())
				began := time.Now()
				_, err := draft.Apply()
				must(b, err)
				applied := time.Now()
				undone, err := draft.Undo()
				must(b, err)
				applying, undoing = applying+applied.Sub(began), undoing+time.Since(applied)
				expectSame(b, count, len(undone[0].Replaced))
			}
			b.ReportMetric(applying.Seconds()*1000/float64(b.N), "apply-ms")
			b.ReportMetric(undoing.Seconds()*1000/float64(b.N), "undo-ms")
			b.ReportMetric(0, "ns/op")
		})
	}
}
