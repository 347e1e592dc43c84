package fakemodel

import (
	"io"
	"maps"
	"net/http"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

// Fault spoils the answer to one valid request. The zero Fault spoils nothing,
// and so holds a place in the queue.
type Fault struct {
	// Kind answers with the API's own error of that kind.
	Kind llm.ErrorKind
	// Status answers with this status, and Body or else the API's "overloaded".
	Status int
	Body   string
	Header http.Header
	// Stall goes silent until the client leaves. Break drops the connection.
	Stall, Break bool
	// After lets the model reply and half of the stream go out first; a Kind then
	// arrives as an event. The same request, sent again, gets the same reply, so a
	// script needs no extra step.
	After bool
}

// Inject queues faults, one for each of the next valid requests.
func (s *Server) Inject(faults ...Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, faults...)
}

// record logs an exchange and returns its fault.
func (s *Server) record(exchange Exchange) (fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.exchanges = append(s.exchanges, exchange)
	if exchange.Rejection == "" && len(s.faults) > 0 {
		fault, s.faults = s.faults[0], s.faults[1:]
	}
	return fault
}

// reply asks the model, unless its reply to this request was lost to a fault.
func (s *Server) reply(r *http.Request, t *transcript, body []byte, fault Fault) (response llm.Response, err error) {
	s.mu.Lock()
	response, found := s.lost[string(body)]
	delete(s.lost, string(body))
	s.mu.Unlock()
	if !found {
		response, err = s.model.Complete(r.Context(), t.Request)
	}
	if err == nil && fault.After {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.lost[string(body)] = response
	}
	return response, err
}

// strike reports whether the fault answered the request.
func (fault Fault) strike(w http.ResponseWriter, r *http.Request, f format, begun []object) bool {
	maps.Copy(w.Header(), fault.Header)
	status, body := f.failure(fault.Kind, "injected")
	switch {
	case fault.Status != 0 && fault.Body != "":
		w.WriteHeader(fault.Status)
		_, _ = io.WriteString(w, fault.Body)
	case fault.Status != 0:
		_, body = f.failure(llm.Unavailable, "injected")
		answer(w, fault.Status, body)
	case fault.Kind != "" && fault.After:
		stream(w, append(begun, body))
	case fault.Kind != "":
		answer(w, status, body)
	case fault.Stall || fault.Break:
		if fault.After {
			stream(w, begun)
		}
		if fault.Stall {
			<-r.Context().Done()
		}
		panic(http.ErrAbortHandler)
	default:
		return false
	}
	return true
}
