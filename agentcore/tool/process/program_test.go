package process

import (
	"fmt"
	"testing"
	"time"
)

func TestAWordThatIsStillBeingPrintedIsNotSplit(t *testing.T) {
	var p program
	fmt.Fprint(&p, "key: hun")
	first := p.take(time.Hour)
	fmt.Fprint(&p, "ter2")
	if second := p.take(0); first != "key: " || second != "hunter2" {
		t.Errorf("got %q and %q", first, second)
	}
}
