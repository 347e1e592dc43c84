package webhook

import (
	"context"

	"github.com/issueresolver/issue-resolver/resolver/report"
)

// readWarnings gives the list the warnings of the runs that an older release ended, from their logs.
func (s *Server) readWarnings(ctx context.Context) error {
	const batch = 50
	for {
		ids, err := s.store.WithUnknownWarnings(ctx, batch)
		if len(ids) == 0 || err != nil {
			return err
		}
		byRun := map[string][]string{}
		for _, id := range ids {
			events, err := s.store.ReadableEvents(ctx, id)
			if err != nil {
				return err
			}
			byRun[id] = report.Summarize(events).Warnings()
		}
		if err := s.store.SaveWarnings(ctx, byRun); err != nil {
			return err
		}
	}
}
