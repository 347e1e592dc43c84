package github

import (
	"context"
	"sync"
)

// cached holds a value that is fetched once. Unlike sync.OnceValues it does not
// remember a failure, and a caller's wait for another's fetch can be cancelled.
type cached[T any] struct {
	init  sync.Once
	turn  chan struct{}
	value *T
}

func (c *cached[T]) get(ctx context.Context, fetch func(context.Context) (T, error)) (value T, err error) {
	c.init.Do(func() { c.turn = make(chan struct{}, 1) })
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return value, ctx.Err()
	}
	if c.value != nil {
		return *c.value, nil
	}
	value, err = fetch(ctx)
	if err == nil {
		c.value = &value
	}
	return value, err
}
