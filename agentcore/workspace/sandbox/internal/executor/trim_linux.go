package executor

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"golang.org/x/sys/unix"
)

// shrink gives back what only the start needed. A server keeps hundreds of
// executors, which do little but wait.
func shrink() {
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(50)
	debug.FreeOSMemory()
	unmapStartupPages()
}

// unmapStartupPages lets go of the 30 MB of the binary that other packages touch
// while they initialise, and that an executor never runs. The bot shares those
// pages, so this frees little. It keeps them out of the executor's resident
// size, which monitors add up and by which the kernel picks whom to kill for
// memory. Pages that are needed again come back from the page cache.
func unmapStartupPages() {
	mappings, _ := os.ReadFile("/proc/self/smaps") // without it, the pages stay
	var start, end, inode uint64
	var access, device string
	for line := range strings.Lines(string(mappings)) {
		name, value, _ := strings.Cut(line, " ")
		if !strings.HasSuffix(name, ":") {
			inode = 0
			_, _ = fmt.Sscanf(line, "%x-%x %s %x %s %d", &start, &end, &access, new(uint64), &device, &inode)
		} else if name == "Anonymous:" && strings.TrimSpace(value) == "0 kB" && inode != 0 && access[1] != 'w' {
			// Nothing in it has been or can be written, so the file holds all of it.
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, uintptr(start), uintptr(end-start), unix.MADV_DONTNEED)
		}
	}
}
