package github

import (
	"sync"
	"time"

	"golang.org/x/oauth2"
)

// tokenLife is how long GitHub honours an installation token.
const tokenLife = time.Hour

type sharedKey struct {
	installation      int64
	repository, share string
}

// sharedTokens holds the tokens of clients that have an Access.Share.
type sharedTokens struct{ slots sync.Map }

func (s *sharedTokens) slot(key sharedKey) *cached[*oauth2.Token] {
	slot, existed := s.slots.LoadOrStore(key, &cached[*oauth2.Token]{})
	if !existed {
		time.AfterFunc(tokenLife, func() { s.slots.Delete(key) })
	}
	return slot.(*cached[*oauth2.Token])
}
