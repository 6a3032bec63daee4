package otlp

import (
	"cmp"
	"strconv"
	"strings"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/incident"
)

// OTLP's JSON is Protobuf's: 64-bit integers are strings, and enums are numbers.
type (
	object = map[string]any

	attribute struct {
		Key   string `json:"key"`
		Value object `json:"value"`
	}
)

const severityInfo, severityWarn = 9, 13

// conventional has the members for which OpenTelemetry has a name of its own.
var conventional = map[string]string{
	"id": "log.record.uid", "user": "user.name", "machine": "host.name", "session": "session.id",
	"agent": "gen_ai.agent.name", "tool": "gen_ai.tool.name",
}

func text(s string) object { return object{"stringValue": s} }

func request(resource []attribute, incidents []*incident.Incident) object {
	records := make([]object, len(incidents))
	for n, i := range incidents {
		records[n] = record(i)
	}
	return object{"resourceLogs": []object{{
		"resource":  object{"attributes": resource},
		"scopeLogs": []object{{"scope": object{"name": serviceName}, "logRecords": records}},
	}}}
}

func record(i *incident.Incident) object {
	severity, severityText := severityInfo, "INFO"
	if i.Verdict == "taint" || i.Type == "question" || i.Type == "guard_off" {
		severity, severityText = severityWarn, "WARN"
	}
	return object{
		"timeUnixNano": strconv.FormatInt(i.Time.UnixNano(), 10), "observedTimeUnixNano": strconv.FormatInt(i.Received.UnixNano(), 10),
		"severityNumber": severity, "severityText": severityText,
		"eventName": "centinela." + i.Type, "body": text(summary(i)), "attributes": attributes(i),
	}
}

// summary is a line for tools that show only the body. It quotes no content.
func summary(i *incident.Incident) string {
	words := []string{i.Type}
	for _, part := range [][2]string{
		{"", cmp.Or(i.Verdict, i.Answer, i.By)}, {"for ", cmp.Or(i.Client, i.User)}, {"on ", i.Machine}, {"in ", i.Tool}, {"from ", i.Origin},
	} {
		if part[1] != "" {
			words = append(words, part[0]+part[1])
		}
	}
	return strings.Join(words, " ")
}

func attributes(i *incident.Incident) (all []attribute) {
	add := func(name string, present bool, value object) {
		if present {
			all = append(all, attribute{cmp.Or(conventional[name], "centinela."+name), value})
		}
	}
	addList := func(name string, items []string) {
		values := make([]object, len(items))
		for n, item := range items {
			values[n] = text(item)
		}
		add(name, len(items) > 0, object{"arrayValue": object{"values": values}})
	}
	for _, member := range i.Texts() {
		add(member[0], member[1] != "", text(member[1]))
	}
	var kinds []string
	for _, reason := range i.Reasons {
		kinds = append(kinds, reason.Kind)
	}
	addList("rules", i.AllRules())
	addList("reasons", kinds)
	add("score", i.Score != nil, object{"doubleValue": i.Score})
	add("seq", i.Seq != 0, object{"intValue": strconv.FormatInt(i.Seq, 10)})
	add("taints", i.Taints != 0, object{"intValue": strconv.Itoa(i.Taints)})
	add("acknowledged", i.Acknowledged, object{"boolValue": true})
	add("observed", i.Observed, object{"boolValue": true})
	add("refused", i.Refused, object{"boolValue": true})
	return all
}
