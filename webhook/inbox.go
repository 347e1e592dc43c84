package webhook

import (
	"context"

	"github.com/riverqueue/river"

	"github.com/issueresolver/issue-resolver/webhook/store"
)

const maxBatch = 128

// inbox stores the deliveries that arrive during one commit with the next, so
// that a burst waits for the disk once and not once each.
type inbox struct {
	queue   store.Queue
	waiting chan parcel
}

type parcel struct {
	delivery
	stored chan error
}

func newInbox(queue store.Queue) *inbox { return &inbox{queue, make(chan parcel, maxBatch)} }

// put returns nil once the delivery is committed.
func (in *inbox) put(ctx context.Context, d delivery) error {
	p := parcel{d, make(chan error, 1)}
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
			batch := []parcel{first}
			for range len(in.waiting) {
				batch = append(batch, <-in.waiting)
			}
			in.commit(ctx, batch)
		case <-ctx.Done():
			return
		}
	}
}

func (in *inbox) commit(ctx context.Context, batch []parcel) {
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	jobs := make([]river.InsertManyParams, len(batch))
	for i, p := range batch {
		jobs[i].Args = p.delivery
	}
	_, err := in.queue.InsertMany(ctx, jobs)
	for _, p := range batch {
		p.stored <- err
	}
}
