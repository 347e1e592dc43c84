package github

import (
	"sync"
	"time"
)

// tokenLife is how long GitHub honours an installation token.
const tokenLife = time.Hour

type sharedKey struct {
	installation      int64
	repository, share string
}

// sharedTokens holds the tokens of clients that have an Access.Share.
type sharedTokens struct{ slots sync.Map }

func (s *sharedTokens) slot(key sharedKey) *tokenCache {
	slot, existed := s.slots.LoadOrStore(key, newTokenCache())
	if !existed {
		time.AfterFunc(tokenLife, func() { s.slots.Delete(key) })
	}
	return slot.(*tokenCache)
}
