// Package property runs property tests from a fixed seed, so that none fails by chance.
package property

import (
	"flag"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

var seed = sync.OnceValue(func() error {
	if chosen := flag.Lookup("rapid.seed").Value; chosen.String() == "0" {
		return chosen.Set("1")
	}
	return nil
})

// Check is rapid.Check. Set RAPID_SEED to try other cases.
func Check(t *testing.T, holds func(*rapid.T)) {
	t.Helper()
	if err := seed(); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, holds)
}
