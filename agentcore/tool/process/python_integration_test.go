//go:build integration

package process_test

import "testing"

func TestPythonKeepsItsState(t *testing.T) {
	t.Parallel()
	p := newTool(t)
	until(t, p, args{"action": "start", "command": "python3 -q"}, ">>> ")
	until(t, p, args{"action": "input", "id": 1, "text": "def double(n: int) -> int:\n    return 2 * n\n\nx = 21"}, ">>> ")
	until(t, p, args{"action": "input", "id": 1, "text": "double(x)"}, "42\n")
	until(t, p, args{"action": "input", "id": 1, "text": "^D"}, "exit code 0")
}
