package server

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/agentcore/server/api"
)

const maxSecrets = 256

// setSecrets saves the record with the secrets' names, and keeps their values in memory.
func (h *hosted) setSecrets(secrets api.Secrets) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := context.Cause(h.ctx); err != nil {
		return err
	}
	unchanged := func(names []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { _, set := secrets[name]; return set })
	}
	next := h.record
	next.SecretNames = unchanged(next.SecretNames)
	for name, value := range secrets {
		if value != "" {
			next.SecretNames = append(next.SecretNames, name)
		}
	}
	slices.Sort(next.SecretNames)
	if err := checkSecrets(secrets, next); err != nil {
		return err
	}
	if err := h.server.store.save(next); err != nil {
		return err
	}
	for name, value := range secrets {
		h.secrets.Set(name, value)
	}
	h.record, h.missing = next, unchanged(h.missing)
	return nil
}

func checkSecrets(secrets api.Secrets, r record) error {
	if max(len(secrets), len(r.SecretNames)) > maxSecrets {
		return refuse(api.TooLarge, "a conversation has at most %d secrets", maxSecrets)
	}
	var values secret.Registry
	for name, value := range secrets {
		if err := agentcore.CheckSecret(name, value); err != nil {
			return blame(api.Invalid, err)
		}
		values.Hide(value)
	}
	stored, err := json.Marshal(r.Agent)
	if values.Contains(stored) {
		return refuse(api.Invalid, "the agent, which is stored, holds the value of a secret: "+
			"write the secret's name there instead")
	}
	return err
}

// requireSecrets keeps the agent from working while it could not mask a secret
// that its files or the next message may hold.
func (h *hosted) requireSecrets() error {
	if len(h.missing) == 0 {
		return nil
	}
	return refuse(api.SecretsMissing, "secrets do not outlive the server: "+
		"set %s again, or withdraw each with an empty value", strings.Join(h.missing, ", "))
}
