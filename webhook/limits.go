package webhook

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// Limits bound what repositories can ask for, and what the server keeps.
type Limits struct {
	// The ceilings of a repository's max-cost, max-iterations and timeout.
	CostCeiling       config.Dollars
	IterationsCeiling int
	TimeoutCeiling    time.Duration
	// Images are those that a repository may choose.
	Images []string
	// DailyBudget is for each installation, from midnight UTC.
	DailyBudget config.Dollars
	// KeepLogs is how long a run is kept after its end.
	KeepLogs time.Duration
	// CacheBytes bounds each machine's git mirrors and dependency caches.
	CacheBytes int64
}

// DefaultLimits returns the limits of a server that is given none.
func DefaultLimits() Limits {
	return Limits{
		CostCeiling: 20, IterationsCeiling: 400, TimeoutCeiling: 2 * time.Hour,
		DailyBudget: 100, KeepLogs: 30 * 24 * time.Hour, CacheBytes: 20e9,
	}
}

// restrict leaves alone what the operator has set for all repositories.
func (s *Server) restrict(settings *config.Config, _ trigger.Trigger) error {
	operator := s.Pipeline.Settings
	if !operator.Has("max-cost") {
		settings.MaxCost = min(settings.MaxCost, s.CostCeiling)
	}
	if !operator.Has("max-iterations") {
		settings.MaxIterations = min(settings.MaxIterations, s.IterationsCeiling)
	}
	if !operator.Has("timeout") {
		settings.Timeout = min(settings.Timeout, s.TimeoutCeiling)
	}
	if settings.Image == "" || operator.Has("image") || slices.Contains(s.Images, settings.Image) {
		return nil
	}
	return fmt.Errorf("image: %s is not one of this server's images %q: "+
		"choose one, or ask the operator to add it to --images", settings.Image, s.Images)
}

// findAccounts serves the App's owner unless told otherwise, so that a stranger
// who installs the App spends nothing.
func (s *Server) findAccounts(ctx context.Context) error {
	if len(s.Accounts) > 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	info, err := s.Pipeline.GitHub.App().Info(ctx)
	if refused, ok := errors.AsType[*github.Error](err); ok && refused.Status < http.StatusInternalServerError {
		return &config.SettingError{
			Err: fmt.Errorf("GitHub does not accept GITHUB_APP_ID with GITHUB_APP_PRIVATE_KEY: %w", err),
		}
	} else if err != nil {
		return err
	} else if info.Owner.Login == "" {
		return &config.SettingError{
			Err: errors.New("the App belongs to no user or organisation: name the accounts to serve with --accounts"),
		}
	}
	s.Accounts = []string{info.Owner.Login}
	return nil
}

func (s *Server) serves(account string) bool {
	return slices.ContainsFunc(s.Accounts, func(served string) bool {
		return served == "*" || strings.EqualFold(served, account)
	})
}
