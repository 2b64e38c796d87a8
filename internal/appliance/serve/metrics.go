package serve

import (
	"context"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/dimp/dimp/internal/appliance/problems"
)

// gauge is read from the database at each scrape, so it outlasts a restart. Each
// row of its query is a value of its label, and a number.
type gauge struct{ name, label, help, query string }

var gauges = []gauge{
	{"dimp_problems", "kind", "Open problems. A kind that has had one stays, at 0.", `
		select kind, count(*) filter (where ` + problems.IsOpen + `) from dimp.problem group by kind`},
	{"dimp_imports", "status", "Imports in the log.", `
		select s, (select count(*) from dimp.import where status = s and undoes is null)
		from unnest('{running,processed,partial,failed,held,blocked,undone,discarded}'::text[]) s`},
	{"dimp_last_import_timestamp_seconds", "status", "When an import last ended with a status.", `
		select status, extract(epoch from max(finished_at))
		from dimp.import
		where finished_at is not null and undoes is null
		group by status`},
	{"dimp_last_import_records", "outcome", "Records of the latest import.", `
		select outcome, sum(n)
		from dimp.import_file,
			unnest('{applied,skipped,rejected,rolled_back}'::text[], array[applied, skipped, rejected, rolled_back]) o(outcome, n)
		where import_id = (select max(id) from dimp.import where undoes is null)
		group by outcome`},
	{"dimp_job_failures", "name", "Runs of a job that have failed in a row.", `
		select name, failures from dimp.job where offered`},
	{"dimp_job_last_success_timestamp_seconds", "name", "When a job last succeeded.", `
		select job, extract(epoch from max(finished_at))
		from dimp.job_run
		where status = 'succeeded'
		group by job`},
	{"dimp_alarms_unsent", "kind", "Alarms that the webhook has not taken yet.", `
		select kind, count(*) from dimp.alarm where next_attempt is not null group by kind`},
}

func (g gauge) collect(ctx context.Context, pool *pgxpool.Pool, to chan<- prometheus.Metric) error {
	description := prometheus.NewDesc(g.name, g.help, []string{g.label}, nil)
	var label string
	var number float64
	rows, _ := pool.Query(ctx, g.query) // the error comes with the rows
	_, err := pgx.ForEachRow(rows, []any{&label, &number}, func() error {
		to <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, number, label)
		return nil
	})
	return err
}

// collector gives Prometheus the gauges, and whether the database answered for them.
type collector struct{ pool *pgxpool.Pool }

func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(to chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	up := 1.0
	for _, g := range gauges {
		if err := g.collect(ctx, c.pool, to); err != nil {
			up = 0
			break
		}
	}
	description := prometheus.NewDesc("dimp_database_up", "Whether the database answers.", nil, nil)
	to <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, up)
}

func (s *Server) metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{s.Pool}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}
