package fakegithub

import (
	"cmp"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"time"
)

// Always is the [Fault.Times] that strikes every matching request.
const Always = -1

// Fault says what happens to some requests. With none of Status, Drop, Delay
// and Do set, they fail with 502.
type Fault struct {
	On    string // a regular expression for [Request.String]; empty matches all
	Body  string // text that the body must hold, such as a GraphQL field
	Nth   int    // strike from the Nth match on; 0 means the first
	Times int    // how many matches to strike; 0 means one

	Do    func(Request) // runs when the request arrives, and may act on the fake
	Delay time.Duration

	Status  int // answer with this status
	Message string
	Errors  []map[string]string // the details of a 422, such as {"field": "head", "code": "invalid"}
	Header  http.Header
	Drop    bool // close the connection without an answer
	After   bool // let the request take effect before it fails
}

// Injected is a fault in force.
type Injected struct {
	fault   Fault
	pattern *regexp.Regexp
	matches atomic.Int64
	strikes atomic.Int64
	removed atomic.Bool
}

// Struck says how many requests the fault has hit.
func (i *Injected) Struck() int { return int(i.strikes.Load()) }

// Remove ends the fault.
func (i *Injected) Remove() { i.removed.Store(true) }

// Inject puts a fault in force. It counts matches from now on.
func (s *Server) Inject(f Fault) *Injected {
	if f.Status == 0 && !f.Drop && f.Delay == 0 && f.Do == nil {
		f.Status = http.StatusBadGateway
	}
	injected := &Injected{fault: f, pattern: must(regexp.Compile(f.On))}
	s.traffic.Lock()
	defer s.traffic.Unlock()
	s.traffic.faults = append(s.traffic.faults, injected)
	return injected
}

// Before runs do once, just before the next request that matches is served.
func (s *Server) Before(pattern string, do func()) *Injected {
	return s.Inject(Fault{On: pattern, Do: func(Request) { do() }})
}

// SetLatency delays every request, of any kind.
func (s *Server) SetLatency(d time.Duration) {
	s.traffic.Lock()
	defer s.traffic.Unlock()
	s.traffic.latency = d
}

func (i *Injected) hits(r Request) bool {
	f := i.fault
	if i.removed.Load() || !i.pattern.MatchString(r.String()) || !strings.Contains(r.Body, f.Body) {
		return false
	}
	past := int(i.matches.Add(1)) - max(f.Nth, 1)
	if past < 0 || f.Times != Always && past >= max(f.Times, 1) {
		return false
	}
	i.strikes.Add(1)
	return true
}

// applyFaults runs hooks and delays, and returns the fault that fails the call, if any.
func (s *Server) applyFaults(c *call) (failure *Fault) {
	s.traffic.Lock()
	faults, delay := s.traffic.faults, s.traffic.latency
	s.traffic.Unlock()
	for _, injected := range faults {
		if !injected.hits(c.Request) {
			continue
		}
		f := &injected.fault
		if f.Do != nil {
			f.Do(c.Request)
		}
		delay += f.Delay
		if failure == nil && (f.Status != 0 || f.Drop) {
			failure = f
		}
	}
	select {
	case <-time.After(delay):
	case <-c.http.Context().Done():
		if delay > 0 {
			return &Fault{Drop: true}
		}
	}
	return failure
}

func (f *Fault) answer() *httptest.ResponseRecorder {
	out := httptest.NewRecorder()
	if f.Drop {
		out.Code = 0
		return out
	}
	maps.Copy(out.Header(), f.Header)
	refused := refuse(f.Status, cmp.Or(f.Message, http.StatusText(f.Status)))
	for _, detail := range f.Errors {
		refused.details = append(refused.details, detail)
	}
	writeJSON(out, f.Status, refused.json())
	return out
}
