package site

import "context"

// future is the result of work in the background.
type future[T any] struct {
	ended chan struct{}
	value T
	err   error
}

// start begins work that ends, at the latest, when the site closes.
func start[T any](s *Site, work func(context.Context) (T, error)) *future[T] {
	f := &future[T]{ended: make(chan struct{})}
	s.background.Go(func() {
		f.value, f.err = work(s.open)
		close(f.ended)
	})
	return f
}

func (f *future[T]) wait(ctx context.Context) (value T, err error) {
	select {
	case <-f.ended:
		return f.value, f.err
	case <-ctx.Done():
		return value, ctx.Err()
	}
}

// peek returns the value if the work has succeeded by now.
func (f *future[T]) peek() (value T, ok bool) {
	select {
	case <-f.ended:
		return f.value, f.err == nil
	default:
		return value, false
	}
}
