package files

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/tool/output"
)

const (
	// probes is how many lines of the wanted text are compared, which keeps the search linear.
	probes        = 12
	minSimilarity = 0.35
	maxShown      = 60
	maxShownBytes = 16_000
)

// nearest shows the lines of text that are most like wanted, if any come close.
func nearest(text, wanted string) string {
	lines, want := splitLines(text), splitLines(wanted)
	offsets := longestLines(want)
	prints := make([]fingerprint, len(offsets))
	for i, offset := range offsets {
		prints[i] = fingerprintOf(want[offset])
	}
	scores := make([]float64, len(lines)+1) // by the line that a match would start at
	for i, line := range lines {
		own := fingerprintOf(line)
		for j, offset := range offsets {
			if i >= offset {
				scores[i-offset] += own.similarity(&prints[j])
			}
		}
	}
	best := slices.Index(scores, slices.Max(scores))
	if scores[best] <= minSimilarity*float64(len(offsets)) {
		return " Nothing in it comes close; read the file again."
	}
	shown := " The nearest match is:"
	for i := best; i < min(best+len(want), best+maxShown, len(lines)); i++ {
		line := output.Valid(strings.TrimSuffix(lines[i], "\n"))
		if len(shown)+len(line) > maxShownBytes {
			line = "[too long to show]" // cutting it could leave half a secret
		}
		shown += fmt.Sprintf("\n%d\t%s", i+1, line)
	}
	return shown
}

func longestLines(lines []string) []int {
	var offsets []int
	for i, line := range lines {
		if strings.TrimSpace(line) != "" {
			offsets = append(offsets, i)
		}
	}
	slices.SortStableFunc(offsets, func(a, b int) int { return len(lines[b]) - len(lines[a]) })
	return offsets[:min(len(offsets), probes)]
}

// fingerprint is the set of a line's pairs of bytes, hashed.
type fingerprint [16]uint64

func fingerprintOf(line string) (f fingerprint) {
	previous := uint(0)
	for _, b := range []byte(strings.TrimSpace(line)) {
		hash := (previous*131 + uint(b)) % 1021
		f[hash/64] |= 1 << (hash % 64)
		previous = uint(b)
	}
	return f
}

// similarity is Dice's coefficient.
func (f *fingerprint) similarity(other *fingerprint) float64 {
	shared, total := 0, 0
	for i := range f {
		shared += bits.OnesCount64(f[i] & other[i])
		total += bits.OnesCount64(f[i]) + bits.OnesCount64(other[i])
	}
	return 2 * float64(shared) / float64(max(total, 1))
}
