// Package webhook is the GitHub App server. It stores GitHub's deliveries,
// turns those of maintainers into runs, and carries them out with the pipeline.
// All state is in the database, so any process can resume the work of another.
package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/interrupt"
	"github.com/issueresolver/issue-resolver/resolver/state"
	"github.com/issueresolver/issue-resolver/webhook/site"
	"github.com/issueresolver/issue-resolver/webhook/store"
)

const (
	// requestTime is how long GitHub waits for an answer.
	requestTime  = 10 * time.Second
	shutdownTime = 20 * time.Second
	// publishingPatience is longer than elsewhere, since no person and no runner waits.
	publishingPatience = time.Hour
)

// Options are what the operator decides.
type Options struct {
	// Pipeline must hold an App's credentials. The server sets its hooks.
	Pipeline resolver.Pipeline
	// Secret is the App's webhook secret.
	Secret string
	// Database is an address for store.Open; by default SQLite in the state folder.
	Database string
	// Workers is the number of runs at once. With 0 the process only receives.
	Workers int
	// Accounts are those that are served, or "*"; by default the App's owner.
	Accounts []string
	Limits
	// SiteToken opens the site, and PublicURL is where people reach it.
	SiteToken, PublicURL string
	Logger               *slog.Logger
}

// Server is one process of the App.
type Server struct {
	Options
	folder  state.Folder
	store   *store.Store
	queue   store.Queue
	inbox   *inbox
	leases  *leases
	metrics *metrics
	// rulesBasis is the operator's part in every repository's rules.
	rulesBasis string
	// largeBodies bounds the memory that unverified requests can take.
	largeBodies *semaphore.Weighted
	// working ends, with ErrHandedOver, when the process is told to stop.
	working  context.Context
	handOver context.CancelCauseFunc
}

// New checks the options, and opens and migrates the database. A wrong option
// gives a *config.SettingError.
func New(ctx context.Context, options Options) (*Server, error) {
	if err := options.check(); err != nil {
		return nil, &config.SettingError{Err: err}
	}
	s := &Server{Options: options, largeBodies: semaphore.NewWeighted(largeBodyBytes)}
	s.folder = state.Folder(config.Merge(s.Pipeline.Settings).StateDir)
	s.Pipeline.CacheDir = filepath.Join(s.folder.Path(), "cache")
	s.Pipeline.Defaults = organizationDefaults
	s.Pipeline.Restrict = s.restrict
	s.Pipeline.Patience = publishingPatience
	s.rulesBasis = rulesBasis(s.Pipeline.Settings)
	if err := s.findAccounts(ctx); err != nil {
		return nil, err
	}
	var err error
	s.store, err = store.Open(ctx, cmp.Or(s.Database, "sqlite:"+filepath.Join(s.folder.Path(), "server.db")))
	if errors.Is(err, store.ErrAddress) {
		return nil, &config.SettingError{Err: err}
	} else if err != nil {
		return nil, err
	}
	s.Pipeline.Recipes = s.store
	s.queue, err = s.newQueue()
	if err != nil {
		return nil, errors.Join(err, s.store.Close())
	}
	s.inbox = newInbox(s.insert)
	s.leases = newLeases(s.store, s.Logger)
	s.metrics = newMetrics(s.store)
	s.working, s.handOver = context.WithCancelCause(context.Background())
	return s, nil
}

func (o Options) check() error {
	switch {
	case o.Pipeline.GitHub.App() == nil:
		return errors.New("the server needs an App's credentials: " +
			"set GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY, which `resolver app create` makes")
	case o.Secret == "":
		return errors.New("without a webhook secret anyone could start runs: " +
			"set GITHUB_WEBHOOK_SECRET, and the same in the App's settings")
	case o.SiteToken != "" && len(o.SiteToken) < site.MinToken:
		return fmt.Errorf("the site's token is too easy to guess: "+
			"give RESOLVER_SITE_TOKEN at least %d characters", site.MinToken)
	}
	return nil
}

// Serve works until ctx ends, then hands its runs over and closes the server.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	defer s.store.Close()
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	var background sync.WaitGroup
	defer background.Wait()
	defer end()
	if err := s.queue.Start(life); err != nil {
		return errors.Join(fmt.Errorf("start the queue: %w", err), listener.Close())
	}
	background.Go(func() { s.inbox.run(life) })
	background.Go(func() { s.leases.run(life) })
	background.Go(func() { s.startMaintenance(life) })

	web := &http.Server{
		Handler: s.routes(), ErrorLog: slog.NewLogLogger(s.Logger.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: requestTime / 2, ReadTimeout: requestTime, WriteTimeout: time.Minute,
		IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
	}
	s.Logger.Info("listening",
		"address", listener.Addr().String(), "accounts", s.Accounts, "workers", s.Workers, "site", s.SiteToken != "")
	serving, ctx := errgroup.WithContext(ctx)
	serving.Go(func() error {
		if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	<-ctx.Done()
	err := s.shutDown(web)
	return errors.Join(serving.Wait(), err)
}

func (s *Server) shutDown(web *http.Server) error {
	s.Logger.Info("handing over")
	ctx, cancel := context.WithTimeout(context.Background(), shutdownTime)
	defer cancel()
	var closing sync.WaitGroup
	defer closing.Wait()
	closing.Go(func() {
		if err := web.Shutdown(ctx); err != nil {
			web.Close()
		}
	})
	s.handOver(interrupt.ErrHandedOver)
	if err := s.queue.StopAndCancel(ctx); err != nil {
		return fmt.Errorf("some runs were not handed over, and will be resumed when their leases end: %w", err)
	}
	return nil
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/webhook", s.receive)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", s.ready)
	mux.Handle("GET /metrics", s.metrics.handler(s.SiteToken))
	mux.Handle("/", site.New(site.Options{
		Store: s.store, Token: s.SiteToken, PublicURL: s.PublicURL, KeepLogs: s.KeepLogs,
		GitHub: s.Pipeline.GitHub.Endpoints().Server, Logger: s.Logger,
	}))
	return mux
}

func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 3*time.Second)
	defer cancel()
	if _, _, err := s.store.Count(ctx); err != nil {
		http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}
