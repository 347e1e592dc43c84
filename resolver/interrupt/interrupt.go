// Package interrupt tells apart the two ways in which a run ends early. After a
// cancel it saves its work and reports. After a hand-over it does nothing more,
// because another process resumes it.
package interrupt

import (
	"context"
	"errors"
	"time"
)

// ErrHandedOver is the cause of a context that ends with a hand-over.
var ErrHandedOver = errors.New("the run was handed over to another worker")

// Grace bounds each part of the clean ending that follows a cancel or a limit.
const Grace = 2 * time.Minute

// HandedOver reports whether the error or the context tells of a hand-over.
func HandedOver(ctx context.Context, err error) bool {
	return errors.Is(err, ErrHandedOver) || errors.Is(context.Cause(ctx), ErrHandedOver)
}

// Outlast returns a context that a hand-over or the limit ends, and a cancel does not.
func Outlast(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	held, release := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		if HandedOver(ctx, nil) {
			release(ErrHandedOver)
		}
	})
	limited, cancel := context.WithTimeout(held, limit)
	return limited, func() {
		stop()
		cancel()
		release(nil)
	}
}

// Reason says why a context was cancelled.
func Reason(ctx context.Context) string {
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
		return cause.Error()
	}
	return "the run was cancelled"
}
