package workspace

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"
)

const (
	// Output within both of these is "a few lines", and is not saved to a file.
	fewBytes, fewLines = 512, 8
	// lateOutput is how long a helper such as `> >(tee log)` may print after
	// its command has ended. It is spent only while something holds the pipe.
	lateOutput = 25 * time.Millisecond
	// maxPipeSize is the most that a pipe can hold.
	maxPipeSize = 1 << 20
)

// capture keeps the start and the end of a stream in memory, and all of it in a file.
type capture struct {
	headSize, tailSize int
	scratch            *scratch // nil if nothing is saved

	mu         sync.Mutex
	head, tail []byte
	total      int64
	log        *logFile
}

func (c *capture) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.total += int64(len(data))
	c.save(data)
	n := min(len(data), c.headSize-len(c.head))
	c.head = append(c.head, data[:n]...)
	c.tail = append(c.tail, data[n:]...)
	if len(c.tail) > 2*c.tailSize {
		c.tail = c.tail[:copy(c.tail, c.tail[len(c.tail)-c.tailSize:])]
	}
	return len(data), nil
}

func (c *capture) save(data []byte) {
	if c.scratch == nil {
		return
	}
	if c.log == nil {
		sofar := slices.Concat(c.head, c.tail)
		small := c.total <= int64(min(fewBytes, c.headSize+c.tailSize))
		if small && bytes.Count(sofar, []byte("\n"))+bytes.Count(data, []byte("\n")) <= fewLines {
			return
		}
		log, err := c.scratch.newLog()
		if err != nil {
			c.scratch = nil // a full disk must not cost the command its result
			return
		}
		c.log = log
		c.scratch.append(log, sofar)
	}
	c.scratch.append(c.log, data)
}

func (c *capture) result() Result {
	c.mu.Lock()
	defer c.mu.Unlock()
	result := Result{Output: slices.Concat(c.head, c.tail[max(0, len(c.tail)-c.tailSize):])}
	result.Omitted = c.total - int64(len(result.Output))
	if result.Omitted > 0 {
		result.Cut = len(c.head)
	}
	if c.log != nil {
		result.OutputPath = c.log.file.Name()
	}
	return result
}

// collect reads pipe until nothing holds its other end, so that a server left
// in the background never blocks or dies of SIGPIPE. Call the function that it
// returns once the program has ended: it does not wait for such servers.
func (c *capture) collect(pipe *os.File) (finish func() Result) {
	settled := make(chan Result, 1)
	go func() {
		defer pipe.Close()
		source := struct{ io.Reader }{pipe} // hides WriteTo, which would ignore the buffer
		buffer := make([]byte, 16<<10)
		_, err := io.CopyBuffer(c, source, buffer)
		held := errors.Is(err, os.ErrDeadlineExceeded)
		if held {
			_ = pipe.SetReadDeadline(time.Time{})
			c.drain(pipe, buffer)
		}
		settled <- c.result()
		if held {
			_, _ = io.CopyBuffer(c, source, buffer)
		}
		if c.log != nil {
			c.log.file.Close()
		}
	}()
	return func() Result {
		_ = pipe.SetReadDeadline(time.Now().Add(lateOutput)) // fails if the pipe has ended
		return <-settled
	}
}

// drain takes what is in the pipe now: on a busy machine the deadline can pass
// before the program's own last words were read.
func (c *capture) drain(pipe *os.File, buffer []byte) {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Read(func(fd uintptr) bool {
		for taken := 0; taken < maxPipeSize; {
			n, _ := syscall.Read(int(fd), buffer)
			if n <= 0 {
				break
			}
			_, _ = c.Write(buffer[:n])
			taken += n
		}
		return true
	})
}
