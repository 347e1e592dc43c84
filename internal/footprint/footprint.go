// Package footprint measures the memory of a process tree on Linux, for benchmarks.
package footprint

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Megabytes is the proportional set size of a process and all its descendants.
func Megabytes(pid string) (total float64) {
	rollup, _ := os.ReadFile("/proc/" + pid + "/smaps_rollup") // it may have ended
	if _, rest, found := strings.Cut(string(rollup), "\nPss:"); found {
		_, _ = fmt.Sscan(rest, &total)
		total *= 1024 / 1e6
	}
	for _, child := range Children(pid) {
		total += Megabytes(child)
	}
	return total
}

// Children returns the ids of the processes that a process has started.
func Children(pid string) (ids []string) {
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		ids = append(ids, strings.Fields(string(children))...)
	}
	return ids
}
