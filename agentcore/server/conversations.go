package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/server/api"
)

func (s *Server) restore() error {
	records, err := s.store.records()
	for _, r := range records {
		h, err := s.host(r)
		if err != nil {
			return err
		}
		s.conversations[r.ID] = h
	}
	return err
}

func (s *Server) all() []*hosted {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.conversations))
}

func (s *Server) find(r *http.Request) (*hosted, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if h := s.conversations[r.PathValue("id")]; h != nil {
		return h, nil
	}
	return nil, refuse(api.NotFound, "there is no such conversation")
}

// create starts no sandbox, so that files can be uploaded before the agent's tools start.
func (s *Server) create(r *http.Request, request api.Create) (api.Conversation, error) {
	if _, err := s.newAgent(request.Agent); err != nil {
		return api.Conversation{}, blame(api.Invalid, err)
	}
	listed := api.Listed{ID: strings.ToLower(rand.Text()), Created: time.Now().UTC()}
	h, err := s.host(record{Listed: listed, Agent: request.Agent})
	if err != nil {
		return api.Conversation{}, err
	}
	if err := s.admit(h); err != nil {
		return api.Conversation{}, errors.Join(err, h.close())
	}
	if err := h.setSecrets(request.Secrets); err != nil {
		return api.Conversation{}, errors.Join(err, s.remove(h))
	}
	return h.describe(r.Context())
}

func (s *Server) admit(h *hosted) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if limit := s.config.Limits.Conversations; len(s.conversations) >= limit {
		return refuse(api.Full, "the server holds its limit of %d conversations: delete one", limit)
	}
	if err := context.Cause(s.ctx); err != nil {
		return err
	}
	s.conversations[h.id] = h
	return nil
}

func (s *Server) list(*http.Request, nothing) (api.List, error) {
	listed := []api.Listed{}
	for _, h := range s.all() {
		listed = append(listed, api.Listed{ID: h.id, Created: h.created})
	}
	slices.SortFunc(listed, func(a, b api.Listed) int {
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID))
	})
	return api.List{Conversations: listed}, nil
}

func (s *Server) delete(r *http.Request, _ nothing) (nothing, error) {
	h, err := s.find(r)
	if err != nil {
		return nothing{}, err
	}
	return nothing{}, s.remove(h)
}

func (s *Server) remove(h *hosted) error {
	err := errors.Join(h.close(), s.store.remove(h.id))
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conversations, h.id)
	return err
}
