package mcp

import (
	"fmt"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
)

// A refusedTask stands for a call that asked to run as a task and did not run.
// Its client accepts nothing but a task in reply, and then polls it.
type refusedTask struct{ status, result []byte }

// failedTask returns a result that is both an error with the given text and a
// task that has failed with it.
func (p *proxy) failedTask(text string) []byte {
	id, now := "centinela-"+token(), p.now()
	stamp := jsondoc.Quote(now.UTC().Format(time.RFC3339))
	status := fmt.Appendf(nil, `{"taskId":%s,"status":"failed","statusMessage":%s,"createdAt":%s,"lastUpdatedAt":%s,"ttl":%d}`,
		jsondoc.Quote(id), jsondoc.Quote(text), stamp, stamp, answerLife.Milliseconds())
	result := toolError(text, false)
	members := result[:len(result)-1]
	p.refused.put(now, id, refusedTask{
		status: status,
		result: fmt.Appendf(nil, `%s,"_meta":{"io.modelcontextprotocol/related-task":{"taskId":%s}}}`, members, jsondoc.Quote(id)),
	})
	return fmt.Appendf(nil, `%s,"task":%s}`, members, status)
}

// answerForTask answers a request about a refused task, if m is one.
func (p *proxy) answerForTask(m *message, out *outbox) bool {
	id := m.params.Get("taskId").Text()
	task, ok := p.refused.take(p.now(), id)
	if !ok {
		return false
	}
	p.refused.put(p.now(), id, task)
	switch m.method {
	case "tasks/get":
		out.client = append(out.client, resultFor(m.id.Raw(), task.status))
	case "tasks/result":
		out.client = append(out.client, resultFor(m.id.Raw(), task.result))
	default:
		out.client = append(out.client, errorFor(m.id.Raw(), codeInvalidParams, p.words.taskEnded))
	}
	return true
}
