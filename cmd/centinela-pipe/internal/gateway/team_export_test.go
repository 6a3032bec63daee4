package gateway

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/gatewaytest"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/otlp"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/store"
)

func TestReplicasExportEachIncidentOnceThroughAnOutage(t *testing.T) {
	redis, collector := gatewaytest.StartRedis(t), gatewaytest.StartCollector(t)
	collector.Kill()
	var replicas [2]*replica
	for n := range replicas {
		client := must(otlp.New(otlp.Options{URL: collector.URL + "/v1/logs", Version: "v9", Resource: "team=red%20team"}))
		replicas[n] = start(t, Options{Store: must(store.OpenRedis(redis.URL)), Collector: client})
	}
	a, b := replicas[0], replicas[1]
	a.as(a.issue("ana-laptop"), "POST /v1/reports", `{"v":1,"id":"first","time":"2026-05-04T09:00:00.123Z","type":"detection","user":"ana","machine":"lap-7","agent":"claude",`+
		`"tool":"WebFetch","origin":"docs.example/año","seq":2,"verdict":"taint","score":1,"rules":["a","b"],"acknowledged":true}`)
	var more strings.Builder
	for id := range 450 {
		more.WriteString(auditLine(fmt.Sprint(id), `"type":"answer"`))
	}
	b.as(scoringSecret, "POST /v1/reports", more.String())
	a.eventually("an export has failed", func() bool { return strings.Contains(a.logs.String()+b.logs.String(), "cannot export") })
	collector.Restart()
	a.eventually("all are exported", func() bool { return a.exported.Load()+b.exported.Load() >= 451 })

	records := collector.Records()
	got, want := records[0], gatewaytest.LogRecord{
		Resource: map[string]any{"service.name": "centinela-pipe", "service.version": "v9", "team": "red team"},
		Attributes: map[string]any{
			"log.record.uid": "first", "user.name": "ana", "host.name": "lap-7", "gen_ai.agent.name": "claude", "gen_ai.tool.name": "WebFetch",
			"centinela.client": "ana-laptop", "centinela.type": "detection", "centinela.origin": "docs.example/año", "centinela.seq": 2.0,
			"centinela.verdict": "taint", "centinela.score": 1.0, "centinela.rules": []any{"a", "b"}, "centinela.acknowledged": true,
		},
		Time: time.Date(2026, 5, 4, 9, 0, 0, 123e6, time.UTC), Observed: records[0].Observed, Scope: "centinela-pipe", Severity: "Warn",
		Event: "centinela.detection", Body: "detection taint for ana-laptop on lap-7 in WebFetch from docs.example/año",
	}
	if len(records) != 451 || !reflect.DeepEqual(got, want) || time.Since(got.Observed) > time.Hour {
		t.Errorf("%d records, the first\n%+v, want\n%+v", len(records), got, want)
	}
}
