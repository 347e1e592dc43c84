package workspace

import (
	"os"
	"strconv"
)

// allProcesses is empty without /proc; process groups are then all that is killed.
func allProcesses() []int {
	entries, _ := os.ReadDir("/proc")
	var pids []int
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}
