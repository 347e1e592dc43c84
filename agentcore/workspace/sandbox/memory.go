package sandbox

import (
	"fmt"
	"strconv"
	"sync"
)

// memoryBudget is the memory that several sandboxes may take together.
type memoryBudget struct {
	size int64

	mu   sync.Mutex
	used map[*watchdog]int64
}

func newMemoryBudget(size int64) *memoryBudget {
	return &memoryBudget{size: size, used: map[*watchdog]int64{}}
}

// processBudget is shared by all sandboxes of this process: three quarters of
// the machine's memory, or of the limit of the container that it runs in.
var processBudget = sync.OnceValue(func() *memoryBudget {
	size := machineMemory()
	for _, file := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		if limit, err := strconv.ParseInt(readSmall(file), 10, 64); err == nil {
			size = min(size, limit)
		}
	}
	return newMemoryBudget(size / 4 * 3)
})

// others returns what the other sandboxes take in all, and what the largest of them takes.
func (b *memoryBudget) others(own *watchdog) (total, largest int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for w, used := range b.used {
		if w != own {
			total += used
			largest = max(largest, used)
		}
	}
	return total, largest
}

func (b *memoryBudget) record(w *watchdog, used int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used[w] = used
}

func (b *memoryBudget) leave(w *watchdog) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.used, w)
}

// allowance is the budget, unless the caller has given this one sandbox more.
func (w *watchdog) allowance() int64 { return max(w.budget.size, w.limits.Memory) }

// fits reports whether the sandbox may take this much memory.
func (w *watchdog) fits(used int64) bool {
	others, _ := w.budget.others(w)
	return used <= w.limits.Memory && used+others <= w.allowance()
}

// checkBudget records what the sandbox takes. It returns an error if all
// together take too much, and this one the most.
func (w *watchdog) checkBudget(used int64) error {
	w.budget.record(w, used)
	others, largest := w.budget.others(w)
	// One look passes first, in which the others replace their estimates with exact figures.
	wasOver := w.overBudget
	w.overBudget = used+others > w.allowance()
	if !wasOver || !w.overBudget || used < largest {
		return nil
	}
	w.overBudget = false
	return fmt.Errorf("the bot's sandboxes together went over their memory limit of %d MiB", w.allowance()>>20)
}

// containerWatch holds a container to the budget. Its own limit is the engine's to enforce.
type containerWatch struct {
	*watchdog
	looks int
}

func (c *containerWatch) look() error {
	c.looks++
	if c.looks%5 != 0 && !c.overBudget { // asking the engine is slow
		return nil
	}
	if broken := c.checkBudget(c.process.memory()); broken != nil {
		return c.killAll(broken)
	}
	return nil
}
