package fakegithub

import (
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"
)

type rates struct {
	limit          int
	window         time.Duration // zero: unlimited, as on a new GitHub Enterprise
	budgets        map[string]*budget
	throttledUntil time.Time
}

type budget struct {
	used  int
	reset time.Time
}

// LimitRate turns the primary rate limit on: each account may make so many
// REST calls, and as many GraphQL calls, in a window that opens with its first.
func (s *Server) LimitRate(calls int, window time.Duration) {
	defer s.lock()()
	s.rates.limit, s.rates.window, s.rates.budgets = calls, window, map[string]*budget{}
}

// Throttle trips the secondary rate limit: for d, every API call gets 403 and
// a Retry-After header.
func (s *Server) Throttle(d time.Duration) {
	defer s.lock()()
	s.rates.throttledUntil = s.clock().Add(d)
}

// spend charges the call to its account's budget for a resource.
func (c *call) spend(resource string) error {
	header := c.out.Header()
	if wait := c.rates.throttledUntil.Sub(c.clock()); wait > 0 {
		header.Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
		return &refusal{
			status:  http.StatusForbidden,
			message: "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.",
			docs:    docsURL + "/overview/rate-limits-for-the-rest-api#about-secondary-rate-limits",
		}
	}
	if c.rates.window == 0 {
		return nil
	}
	key := resource + " " + c.Login
	b := c.rates.budgets[key]
	if b == nil || !c.clock().Before(b.reset) {
		b = &budget{reset: c.clock().Add(c.rates.window + time.Second - 1).Truncate(time.Second)}
		c.rates.budgets[key] = b
	}
	exhausted := b.used >= c.rates.limit
	if !exhausted {
		b.used++
	}
	for name, value := range map[string]any{
		"Limit": c.rates.limit, "Remaining": c.rates.limit - b.used,
		"Used": b.used, "Reset": b.reset.Unix(), "Resource": resource,
	} {
		header.Set("X-RateLimit-"+name, fmt.Sprint(value))
	}
	if exhausted {
		message := "API rate limit exceeded for " + c.Login + "."
		return &refusal{status: http.StatusForbidden, kind: rateLimited, message: message}
	}
	return nil
}
