package serve

import (
	"context"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// gauges are read from the database at each scrape, so they outlast a restart.
// Each query gives a label's value and a number.
var gauges = []struct{ name, label, help, sql string }{
	{"dimp_imports", "status", "Imports in the log.", `
		select s, (select count(*) from dimp.import where status = s and undoes is null)
		from unnest('{running,processed,partial,failed,held,blocked,undone,discarded}'::text[]) s`},
	{"dimp_last_import_timestamp_seconds", "status", "When an import last ended with a status.",
		"select status, extract(epoch from max(finished_at)) from dimp.import where finished_at is not null and undoes is null group by 1"},
	{"dimp_last_import_records", "outcome", "Records of the latest import.", `
		select outcome, sum(n) from dimp.import_file, unnest('{applied,skipped,rejected,rolled_back}'::text[], array[applied, skipped, rejected, rolled_back]) o(outcome, n)
		where import_id = (select max(id) from dimp.import where undoes is null) group by 1`},
	{"dimp_job_failures", "name", "Runs of a job that have failed in a row.", "select name, failures from dimp.job where offered"},
	{"dimp_job_last_success_timestamp_seconds", "name", "When a job last succeeded.",
		"select job, extract(epoch from max(finished_at)) from dimp.job_run where status = 'succeeded' group by 1"},
	{"dimp_alarms_unsent", "kind", "Alarms that the webhook has not taken yet.", "select kind, count(*) from dimp.alarm where next_attempt is not null group by 1"},
}

type collector struct{ *Server }

func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(to chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	up := 1.0
	for _, g := range gauges {
		var label string
		var value float64
		rows, _ := c.Pool.Query(ctx, g.sql)
		if _, err := pgx.ForEachRow(rows, []any{&label, &value}, func() error {
			to <- prometheus.MustNewConstMetric(prometheus.NewDesc(g.name, g.help, []string{g.label}, nil), prometheus.GaugeValue, value, label)
			return nil
		}); err != nil {
			up = 0
			break
		}
	}
	to <- prometheus.MustNewConstMetric(prometheus.NewDesc("dimp_database_up", "Whether the database answers.", nil, nil), prometheus.GaugeValue, up)
}

func (s *Server) metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{s}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}
