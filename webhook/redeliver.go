package webhook

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// redeliver asks GitHub for what it could not deliver since the last look. One
// that fails again is a new attempt, which the next look finds.
func (s *Server) redeliver(ctx context.Context) error {
	// Attempts are listed late at times, and clocks differ. GitHub Enterprise keeps them longest.
	const overlap, kept = 15 * time.Minute, 7 * 24 * time.Hour
	began := time.Now()
	since, err := s.store.Mark(ctx, redeliverTask)
	if err != nil {
		return err
	}
	since = since.Add(-overlap)
	if since.Before(began.Add(-kept)) {
		since = began.Add(-kept)
	}
	app := s.Pipeline.GitHub.App()
	failed, err := app.FailedDeliveries(ctx, since)
	if err != nil {
		return err
	}
	for _, d := range slices.DeleteFunc(failed, pointless) {
		err := app.Redeliver(ctx, d.ID)
		if refused, ok := errors.AsType[*github.Error](err); ok && expired(refused.Status) {
			s.Logger.Warn("delivery lost", "delivery", d.GUID, "error", err)
		} else if err != nil {
			return err
		} else {
			s.Logger.Info("redelivery requested", "delivery", d.GUID, "event", d.Event)
		}
	}
	return s.store.SetMark(ctx, redeliverTask, began)
}

func expired(status int) bool {
	return status == http.StatusBadRequest || status == http.StatusNotFound || status == http.StatusUnprocessableEntity
}

// pointless is a delivery that would be refused again, or that asks for nothing.
func pointless(d github.Delivery) bool {
	refused := []int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType}
	wanted := trigger.Events()
	wanted["push"] = []string{""}
	wanted["installation"] = []string{"created", "unsuspend", "new_permissions_accepted"}
	wanted["installation_repositories"] = []string{"added"}
	return slices.Contains(refused, d.Status) || !slices.Contains(wanted[d.Event], d.Action)
}
