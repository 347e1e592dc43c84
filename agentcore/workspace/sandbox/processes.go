package sandbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

// executorPID is the executor's number in a sandbox's /proc.
const executorPID = "1"

// processWatch holds a sandbox to its limits on processes and memory.
type processWatch struct {
	*watchdog
	inside   workspace.Workspace
	looks    int
	unlinked int64 // memory in segments, and in files that have no name
}

// usage is the memory of one process that no file on disk backs.
type usage struct {
	folder          string
	private, shared int64
}

func (u usage) size() int64 { return u.private + u.shared }

func (p *processWatch) look() error {
	folders, err := processFolders(p.process.proc)
	if err != nil {
		return fmt.Errorf("the sandbox cannot be watched: %w", err)
	}
	var threads int64
	var processes []usage
	for _, folder := range folders {
		status := readStatus(folder)
		threads += status["Threads"]
		processes = append(processes, usage{folder, status["RssAnon"] + status["VmSwap"], status["RssShmem"]})
	}
	if threads > int64(p.limits.Processes) {
		return p.killAll(fmt.Errorf("the sandbox went over its limit of %d processes and threads", p.limits.Processes))
	}
	p.looks++
	if p.looks%5 == 0 || p.unlinked > p.limits.Memory/2 {
		p.unlinked = unlinkedFiles(p.process.proc).memory + p.segments()
	}
	return p.checkMemory(processes)
}

func (p *processWatch) checkMemory(processes []usage) error {
	if !p.fits(p.total(processes)) {
		divideSharedPages(processes)
	}
	used := p.total(processes)
	broken := p.checkBudget(used)
	if used > p.limits.Memory {
		broken = fmt.Errorf("the sandbox went over its memory limit of %d MiB", p.limits.Memory>>20)
	}
	if broken == nil {
		return nil
	}
	var largest usage
	for _, process := range processes {
		if process.size() > largest.size() {
			largest = process
		}
	}
	if filepath.Base(largest.folder) == executorPID || largest.size() < used/4 {
		return p.killAll(broken)
	}
	return p.kill(broken, "its largest program", func() { killProcess(largest.folder) })
}

// divideSharedPages counts once what forked processes share. That is exact, but slow.
func divideSharedPages(processes []usage) {
	for i, process := range processes {
		if exact := readCounters(filepath.Join(process.folder, "smaps_rollup")); exact["Pss"] > 0 {
			processes[i].private = exact["Pss_Anon"] + exact["SwapPss"]
			processes[i].shared = exact["Pss_Shmem"]
		}
	}
}

// segments is the size of System V shared memory, which outlives its processes.
// The kernel lists it only to a reader inside.
func (p *processWatch) segments() (size int64) {
	const residentColumn = 14
	ctx, cancel := context.WithTimeout(context.Background(), watchInterval)
	defer cancel()
	table, _ := workspace.ReadFile(ctx, p.inside, "/proc/sysvipc/shm", 1<<20)
	for row := range strings.Lines(string(table)) {
		if columns := strings.Fields(row); len(columns) > residentColumn {
			resident, _ := strconv.ParseInt(columns[residentColumn], 10, 64)
			size += resident
		}
	}
	return size
}

func (p *processWatch) total(processes []usage) int64 {
	var private, shared int64
	for _, process := range processes {
		private, shared = private+process.private, shared+process.shared
	}
	return private + max(shared, p.unlinked) // a file may be both open and mapped
}

func processFolders(proc string) ([]string, error) {
	entries, err := os.ReadDir(proc)
	var folders []string
	for _, entry := range entries {
		if name := entry.Name(); name[0] >= '0' && name[0] <= '9' {
			folders = append(folders, filepath.Join(proc, name))
		}
	}
	return folders, err
}

// readStatus asks another thread if the first has ended, which shows no memory.
func readStatus(folder string) map[string]int64 {
	status := readCounters(filepath.Join(folder, "status"))
	if _, alive := status["RssAnon"]; !alive && status["Threads"] > 1 {
		threads, _ := processFolders(filepath.Join(folder, "task"))
		for _, thread := range threads {
			if other := readCounters(filepath.Join(thread, "status")); other["RssAnon"] > 0 {
				return other
			}
		}
	}
	return status
}

// readCounters reads the lines of a /proc file that look like "Name: 12 kB".
func readCounters(file string) map[string]int64 {
	text, _ := os.ReadFile(file)
	counters := map[string]int64{}
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(line, ":")
		value, kilobytes := strings.CutSuffix(strings.TrimSpace(value), " kB")
		if number, err := strconv.ParseInt(value, 10, 64); err == nil && kilobytes {
			counters[name] = number << 10
		} else if err == nil {
			counters[name] = number
		}
	}
	return counters
}

// unlinked is the space taken by open files that no folder lists.
type unlinked struct{ memory, disk int64 }

func unlinkedFiles(proc string) unlinked {
	var total unlinked
	seen := map[[2]uint64]bool{}
	folders, _ := processFolders(proc)
	for _, folder := range folders {
		descriptors, _ := processFolders(filepath.Join(folder, "fd"))
		for _, descriptor := range descriptors {
			var info unix.Stat_t
			if unix.Stat(descriptor, &info) != nil || info.Nlink > 0 || info.Mode&unix.S_IFMT != unix.S_IFREG {
				continue
			}
			file := [2]uint64{uint64(info.Dev), info.Ino} //nolint:unconvert // the type differs between systems
			if seen[file] {
				continue
			}
			seen[file] = true
			if name, _ := os.Readlink(descriptor); strings.HasPrefix(name, "/memfd:") {
				total.memory += info.Blocks * 512
			} else {
				total.disk += info.Blocks * 512
			}
		}
	}
	return total
}
