package fakegithub

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

const (
	deliveryDeadline = 10 * time.Second
	redeliveryWindow = 3 * 24 * time.Hour
)

// Webhook says where and how an App's events are sent.
type Webhook struct {
	URL       string // on loopback; the fake sends nowhere else
	Form      bool   // as a form, with the JSON in the field "payload"
	Automatic bool   // send every event as it happens, in no fixed order
}

// Delivery is one attempt to send an event.
type Delivery struct {
	ID         int64
	Event      *Event
	At         time.Time
	Redelivery bool
	Status     string
	StatusCode int // 0 if there was no answer

	installation int64
	duration     time.Duration
}

// SetWebhook sets where the App's events go.
func (a *App) SetWebhook(w Webhook) {
	defer a.server.lock()()
	a.webhook = w
}

// Payload returns an event's payload as the App gets it, with its installation.
func (a *App) Payload(e *Event) []byte { return e.payloadFor(a.installationID(e)) }

func (e *Event) payloadFor(installation int64) []byte {
	return fmt.Appendf(nil, `{"installation":{"id":%d,"node_id":"II_kw%[1]d"},%s`, installation, e.Payload[1:])
}

func (a *App) installationID(e *Event) int64 {
	defer a.server.lock()()
	if i := a.installationFor(e.repo); i != nil {
		return i.ID
	}
	return 0
}

// Request returns the signed request that delivers an event, to hand to a
// handler or to send by other means. It is not recorded as a delivery.
func (a *App) Request(e *Event) *http.Request {
	unlock := a.server.lock()
	hook := a.webhook
	unlock()
	body, contentType := a.Payload(e), "application/json"
	if hook.Form {
		body, contentType = []byte(url.Values{"payload": {string(body)}}.Encode()), "application/x-www-form-urlencoded"
	}
	mac := hmac.New(sha256.New, []byte(a.WebhookSecret))
	mac.Write(body)
	r := must(http.NewRequest(http.MethodPost, hook.URL, bytes.NewReader(body)))
	for name, value := range map[string]string{
		"Content-Type": contentType, "User-Agent": "GitHub-Hookshot/fake",
		"X-GitHub-Event": e.Name, "X-GitHub-Delivery": e.GUID,
		"X-GitHub-Hook-Installation-Target-Type": "integration", "X-GitHub-Hook-Installation-Target-ID": decimal(a.ID),
		"X-Hub-Signature-256": "sha256=" + hex.EncodeToString(mac.Sum(nil)),
	} {
		r.Header.Set(name, value)
	}
	return r
}

// Deliver sends an event to the App's webhook, waits up to ten seconds for the
// answer, and records the attempt. With nothing listening, or no URL set, it
// records a failure that the App can have redelivered.
func (a *App) Deliver(e *Event) Delivery { return a.deliver(e, false) }

// Deliveries returns all finished attempts, oldest first.
func (a *App) Deliveries() []Delivery {
	defer a.server.lock()()
	return each(a.deliveries, func(d *Delivery) Delivery { return *d })
}

// deliverLater is for callers that hold the lock.
func (a *App) deliverLater(e *Event, redelivery bool) {
	if a.server.closing.Err() == nil {
		a.server.background.Go(func() { a.deliver(e, redelivery) })
	}
}

func (a *App) deliver(e *Event, redelivery bool) Delivery {
	d := Delivery{Event: e, Redelivery: redelivery, installation: a.installationID(e)}
	start := time.Now()
	d.StatusCode, d.Status = send(a.server.closing, a.Request(e))
	defer a.server.lock()()
	d.ID, d.At, d.duration = a.server.newWideID(), a.server.Now(), time.Since(start)
	a.deliveries = append(a.deliveries, &d)
	return d
}

func send(ctx context.Context, r *http.Request) (code int, status string) {
	const unreachable = "failed to connect to host"
	if host := r.URL.Hostname(); host != "127.0.0.1" && host != "::1" && host != "localhost" {
		return 0, unreachable
	}
	ctx, cancel := context.WithTimeout(ctx, deliveryDeadline)
	defer cancel()
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(r.WithContext(ctx))
	if errors.Is(err, context.DeadlineExceeded) {
		return 0, "timed out"
	} else if err != nil {
		return 0, unreachable
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return response.StatusCode, "OK"
	}
	return response.StatusCode, fmt.Sprint("Invalid HTTP Response: ", response.StatusCode)
}
