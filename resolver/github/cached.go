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

func (c *cached[T]) get(ctx context.Context, fetch func(context.Context) (T, error)) (T, error) {
	return c.renew(ctx, func(T) bool { return false }, fetch)
}

// renew is get for a value that can go stale.
func (c *cached[T]) renew(ctx context.Context, stale func(T) bool, fetch func(context.Context) (T, error)) (value T, err error) {
	c.init.Do(func() { c.turn = make(chan struct{}, 1) })
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return value, ctx.Err()
	}
	if c.value != nil && !stale(*c.value) {
		return *c.value, nil
	}
	if value, err = fetch(ctx); err == nil {
		c.value = &value
	}
	return value, err
}
