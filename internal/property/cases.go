package property

import (
	"flag"
	"hash/crc32"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

// Cases draws a few values, for a property that takes too long for Check's
// hundred. They follow from the seed and the test's name, and are not shrunk.
func Cases[V any](t *testing.T, count int, generator *rapid.Generator[V]) []V {
	t.Helper()
	if err := seed(); err != nil {
		t.Fatal(err)
	}
	chosen := flag.Lookup("rapid.seed").Value.String()
	values := make([]V, count)
	for i := range values {
		values[i] = generator.Example(int(crc32.ChecksumIEEE([]byte(chosen + " " + t.Name() + " " + strconv.Itoa(i)))))
	}
	return values
}
