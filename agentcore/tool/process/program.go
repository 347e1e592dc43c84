package process

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

const (
	// maxUnread bounds the output that waits for the next poll.
	maxUnread = 4 << 20
	// promptPause is how long a program must rest at what looks like a prompt.
	promptPause = 200 * time.Millisecond
	// lastWords bounds the wait for the terminal to end once its program has.
	lastWords    = time.Second
	inputTimeout = 10 * time.Second
)

// program reads a process all the time, so that it never blocks on its output.
type program struct {
	process workspace.Process
	isShell bool

	printed  chan struct{}
	ended    chan struct{}
	exitCode int

	background   sync.WaitGroup
	stopWatching context.CancelFunc

	mu          sync.Mutex
	unread      []byte
	dropped     int
	lastPrinted time.Time
}

func watch(process workspace.Process, isShell bool) *program {
	p := &program{process: process, isShell: isShell, printed: make(chan struct{}, 1), ended: make(chan struct{})}
	drained := make(chan struct{})
	p.background.Go(func() {
		defer close(drained)
		_, _ = io.Copy(p, process) // it ends in an error when the process is killed
	})
	watched, stop := context.WithCancel(context.Background())
	p.stopWatching = stop
	p.background.Go(func() {
		defer close(p.ended)
		result, err := process.Wait(watched)
		p.exitCode = result.ExitCode
		if err != nil {
			p.exitCode = -1
		}
		select {
		case <-drained:
		case <-time.After(lastWords):
		}
	})
	return p
}

// close kills the process, and waits for all that reads from it or writes to it.
func (p *program) close() error {
	err := p.process.Close()
	p.stopWatching()
	p.background.Wait()
	return err
}

func (p *program) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lastPrinted = time.Now()
	p.unread = append(p.unread, data...)
	if len(p.unread) > maxUnread {
		cut := len(p.unread) / 2
		cut += bytes.IndexByte(p.unread[cut:], '\n') + 1
		p.unread, p.dropped = append(p.unread[:0], p.unread[cut:]...), p.dropped+cut
	}
	select {
	case p.printed <- struct{}{}:
	default:
	}
	return len(data), nil
}

func isKey(text string) bool { return text == "^C" || text == "^D" }

func (p *program) enter(ctx context.Context, text string) error {
	if isKey(text) {
		text = string(text[1] - '@')
	} else if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	written := make(chan error, 1)
	p.background.Go(func() {
		_, err := io.WriteString(p.process, text)
		written <- err
	})
	select {
	case err := <-written:
		return err
	case <-time.After(inputTimeout):
		return errors.New("it is not reading its input")
	case <-ctx.Done():
		return ctx.Err()
	}
}

// collect returns the new output once the program ends, prompts or runs out of time.
func (p *program) collect(ctx context.Context, wait time.Duration) (text string, exitCode *int) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	var paused <-chan time.Time
	for {
		select {
		case <-p.printed:
			paused = nil
			if p.atPrompt() {
				paused = time.After(promptPause)
			}
		case <-p.ended:
			return p.take(0), &p.exitCode
		case <-paused:
			return p.take(promptPause), nil
		case <-ctx.Done():
			return p.take(promptPause), nil
		}
	}
}

// atPrompt goes by the space that follows "$", ">>>", "(Pdb)" and "[y/N]" alike.
func (p *program) atPrompt() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return bytes.HasSuffix(p.unread, []byte(" "))
}

// take leaves the last word if it is younger than settled. More of it may
// follow, and half a secret cannot be masked.
func (p *program) take(settled time.Duration) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	end := len(p.unread)
	if time.Since(p.lastPrinted) < settled {
		end = bytes.LastIndexAny(p.unread, " \t\r\n") + 1
	}
	text := string(p.unread[:end])
	if p.dropped > 0 {
		const advice = "poll sooner, or send the output to a file"
		text = fmt.Sprintf("[%d earlier bytes were dropped; %s]\n%s", p.dropped, advice, text)
	}
	p.unread, p.dropped = bytes.Clone(p.unread[end:]), 0
	return text
}
