package webhook

import (
	"context"

	"github.com/riverqueue/river"
)

const maxBatch = 128

// inbox stores the deliveries that arrive during one commit with the next, so
// that a burst waits for the disk once and not once each.
type inbox struct {
	insert  func(context.Context, ...river.JobArgs) error
	waiting chan pendingDelivery
}

type pendingDelivery struct {
	delivery
	stored chan error
}

func newInbox(insert func(context.Context, ...river.JobArgs) error) *inbox {
	return &inbox{insert, make(chan pendingDelivery, maxBatch)}
}

// put returns nil once the delivery is committed.
func (in *inbox) put(ctx context.Context, d delivery) error {
	p := pendingDelivery{d, make(chan error, 1)}
	select {
	case in.waiting <- p:
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case err := <-p.stored:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (in *inbox) run(ctx context.Context) {
	for {
		select {
		case first := <-in.waiting:
			batch := []pendingDelivery{first}
			for range len(in.waiting) {
				batch = append(batch, <-in.waiting)
			}
			in.commit(ctx, batch)
		case <-ctx.Done():
			return
		}
	}
}

func (in *inbox) commit(ctx context.Context, batch []pendingDelivery) {
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	jobs := make([]river.JobArgs, len(batch))
	for i, p := range batch {
		jobs[i] = p.delivery
	}
	err := in.insert(ctx, jobs...)
	for _, p := range batch {
		p.stored <- err
	}
}
