package bench

import "context"

// step is work in the background that others wait for.
type step struct {
	ended chan struct{}
	err   error
}

func newStep() *step { return &step{ended: make(chan struct{})} }

func (s *step) end(err error) {
	s.err = err
	close(s.ended)
}

func (s *step) wait(ctx context.Context) error {
	select {
	case <-s.ended:
		return s.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *step) succeeded() bool {
	select {
	case <-s.ended:
		return s.err == nil
	default:
		return false
	}
}
