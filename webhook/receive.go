package webhook

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// refusal is an answer that blames the request.
type refusal struct {
	status int
	reason string
}

func (r *refusal) Error() string { return r.reason }

// receive answers 202 for a delivery that is stored, and 200 for one that is
// not for the bot. GitHub shows the answer's text beside the delivery.
func (s *Server) receive(w http.ResponseWriter, r *http.Request) {
	began := time.Now()
	ctx, cancel := context.WithTimeout(r.Context(), requestTime)
	defer cancel()
	d := delivery{GUID: headerText(r, "X-GitHub-Delivery"), Event: headerText(r, "X-GitHub-Event")}
	payload, err := s.readPayload(w, r)
	if err == nil {
		err = s.accept(ctx, d, payload)
	}

	log := s.Logger.With("delivery", d.GUID, "event", d.Event)
	status, result, answer := http.StatusAccepted, "stored", "stored"
	if reason, ignored := errors.AsType[trigger.Ignored](err); ignored {
		status, result, answer = http.StatusOK, "ignored", "ignored: "+reason.Error()
		log.Debug("delivery ignored", "reason", reason)
	} else if refused, ok := errors.AsType[*refusal](err); ok {
		status, result, answer = refused.status, "refused", refused.reason
		log.Warn("delivery refused", "reason", answer)
		w.Header().Set("Connection", "close")
	} else if err != nil {
		status, result = http.StatusServiceUnavailable, "failed"
		answer = "the delivery could not be stored; the server will ask for it again"
		log.Error("delivery not stored", "error", err)
	} else {
		log.Info("delivery stored")
	}
	http.Error(w, answer, status)
	s.metrics.deliveries.WithLabelValues(result).Observe(time.Since(began).Seconds())
}

// headerText is fit for the logs and the database, although headers are not signed.
func headerText(r *http.Request, name string) string {
	return text.Printable(text.Line(r.Header.Get(name), 100))
}
