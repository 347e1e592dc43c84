package webhook

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/issueresolver/issue-resolver/webhook/site"
	"github.com/issueresolver/issue-resolver/webhook/store"
)

// metrics name no account or repository, since anyone may read them.
type metrics struct {
	deliveries, runs *prometheus.HistogramVec
	cost, handOvers  prometheus.Counter
	backlog          backlog
}

func newMetrics(db *store.Store) *metrics {
	return &metrics{
		deliveries: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "resolver_delivery_seconds", Help: "The time to answer a webhook delivery.",
		}, []string{"result"}),
		runs: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "resolver_run_seconds", Help: "The time that this process spent on a run that it ended.",
			Buckets: prometheus.ExponentialBuckets(5, 2, 11),
		}, []string{"outcome", "proof"}),
		cost: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "resolver_cost_dollars_total", Help: "What this process has spent on models.",
		}),
		handOvers: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "resolver_handovers_total", Help: "Runs that this process left to another.",
		}),
		backlog: backlog{db, prometheus.NewDesc(
			"resolver_runs", "The runs of all processes that have not ended.", []string{"state"}, nil)},
	}
}

// handler tells what was spent only to whoever sends the site's token.
func (m *metrics) handler(siteToken string) http.HandlerFunc {
	public, private := prometheus.NewRegistry(), prometheus.NewRegistry()
	public.MustRegister(m.deliveries, m.runs, m.handOvers, m.backlog,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	private.MustRegister(m.cost)
	options := promhttp.HandlerOpts{MaxRequestsInFlight: 4}
	forAnyone := promhttp.HandlerFor(public, options)
	forOperator := promhttp.HandlerFor(prometheus.Gatherers{public, private}, options)
	return func(w http.ResponseWriter, r *http.Request) {
		if site.Bears(r, siteToken) {
			forOperator.ServeHTTP(w, r)
		} else {
			forAnyone.ServeHTTP(w, r)
		}
	}
}

// backlog reads the database at each scrape, and is absent while that is away.
type backlog struct {
	store       *store.Store
	description *prometheus.Desc
}

func (b backlog) Describe(to chan<- *prometheus.Desc) { to <- b.description }

func (b backlog) Collect(to chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	if queued, running, err := b.store.Count(ctx); err == nil {
		to <- prometheus.MustNewConstMetric(b.description, prometheus.GaugeValue, float64(queued), store.Queued)
		to <- prometheus.MustNewConstMetric(b.description, prometheus.GaugeValue, float64(running), store.Running)
	}
}
