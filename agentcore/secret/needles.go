package secret

import (
	"slices"
	"strings"
)

const longestStride = 16

// needles finds any number of strings of four bytes or more in one pass. It
// hashes four bytes of the text at every stride, which is short enough for
// those to fall inside any needle, and knows each needle at every such offset.
type needles struct {
	stride  int
	present [1 << 10]uint64
	byHash  map[uint32][]needle
}

type needle struct {
	form   string
	offset int
}

func hashPrefix(s string) uint32 {
	return (uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24) * 2654435761 >> 16
}

func newNeedles(forms []string) *needles {
	n := &needles{stride: longestStride, byHash: map[uint32][]needle{}}
	for _, form := range forms {
		n.stride = min(n.stride, len(form)-shortestValue+1)
	}
	for _, form := range slices.Compact(slices.Sorted(slices.Values(forms))) {
		for offset := range n.stride {
			h := hashPrefix(form[offset:])
			n.present[h/64] |= 1 << (h % 64)
			n.byHash[h] = append(n.byHash[h], needle{form, offset})
		}
	}
	return n
}

// find returns the needles' places, ordered by start.
func (n *needles) find(text string) []span {
	var spans []span
	for i := 0; i+shortestValue <= len(text); i += n.stride {
		h := hashPrefix(text[i : i+shortestValue])
		if n.present[h/64]&(1<<(h%64)) == 0 {
			continue
		}
		for _, known := range n.byHash[h] {
			if start := i - known.offset; start >= 0 && strings.HasPrefix(text[start:], known.form) {
				spans = append(spans, span{start, start + len(known.form)})
			}
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	return spans
}
