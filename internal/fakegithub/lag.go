package fakegithub

import (
	"net/http"
	"time"
)

// lags are the ways in which GitHub refuses for a while what it will accept later.
type lags struct {
	token       time.Duration
	tokenStatus int

	replyLimit  int
	replyWindow time.Duration
	replies     map[string][]time.Time // by login
}

// DelayTokens makes each new installation token unknown for d. Until then the
// API answers it with status, which is 401 or 403 on GitHub, and git with 404.
func (s *Server) DelayTokens(d time.Duration, status int) {
	defer s.lock()()
	s.lags.token, s.lags.tokenStatus = d, status
}

// refuseNewToken gives the answer to a token that has not reached this part of GitHub yet.
func (c *call) refuseNewToken() error {
	defer c.lock()()
	who := c.tokens[c.token()]
	switch {
	case who == nil || !c.clock().Before(who.known):
		return nil
	case c.Kind == Git || c.Kind == LFS:
		return refuse(http.StatusNotFound, "Repository not found.")
	case c.Kind == REST && c.findRoute() == nil:
		return notFound()
	case c.lags.tokenStatus == http.StatusForbidden:
		return notAccessible()
	}
	return refuse(c.lags.tokenStatus, "Bad credentials")
}

// LimitReplies changes how many replies in review threads one account may write
// within a window (40 in half a minute).
func (s *Server) LimitReplies(replies int, window time.Duration) {
	defer s.lock()()
	s.lags.replyLimit, s.lags.replyWindow = replies, window
}

// spendReply refuses a reply that follows too many others. GitHub sends no Retry-After with this.
func (c *call) spendReply() error {
	now := c.clock()
	recent := where(c.lags.replies[c.Login], func(at time.Time) bool { return now.Sub(at) < c.lags.replyWindow })
	if len(recent) >= c.lags.replyLimit {
		return invalidField("PullRequestReview", "base", "abuse")
	}
	c.lags.replies[c.Login] = append(recent, now)
	return nil
}
