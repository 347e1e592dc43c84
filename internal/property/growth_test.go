package property

import (
	"strings"
	"testing"
)

func TestGrowthTellsASquareFromALine(t *testing.T) {
	shape := Shape{"start\n", "line\n", "end"}
	var kept string
	linear := func(input string) { kept = strings.Repeat(input, 100) }
	quadratic := func(input string) {
		kept = ""
		for line := range strings.Lines(input) {
			kept += line
		}
	}
	if err := checkGrowth(linear, shape); err != nil {
		t.Error(err)
	}
	if checkGrowth(quadratic, shape) == nil {
		t.Error("copying the text for each of its lines passed")
	}
}
