package hosttest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

type object = map[string]any

// A call is a use of a tool, in one host's names.
type call struct {
	tool string
	args object
	// label is the name under which a test finds the result.
	label string
	// namespace and input are for Codex: the tool's group, and free text in place of args.
	namespace, input string
	id               string
}

func (c call) as(label string) call { c.label = label; return c }

// A step is one answer of the model. Without calls, it ends the turn.
type step struct {
	thought, text string
	calls         []call
	// plan, if set, gives the calls once the earlier results are known.
	plan func() []call
}

func do(calls ...call) step { return step{calls: calls} }

func (s step) with(calls ...call) step { s.calls = calls; return s }

// A request is what a host sent to the model.
type request struct {
	main    bool     // it offers tools, unlike those for titles and digests
	texts   []string // all but calls and their results
	results map[string]string
	raw     string
}

func (r request) says(text string) bool {
	return slices.ContainsFunc(r.texts, func(t string) bool { return strings.Contains(t, text) })
}

// A wire is one vendor's protocol.
type wire struct {
	parse  func(body object) request
	answer func(w http.ResponseWriter, r *http.Request, body object, s step)
}

// subtask is a subagent's prompt, by which the model knows a subagent.
const subtask = "Look into the matter of the kestrel."

// A model plays a script to an agent, and another to its subagent.
type model struct {
	wire wire

	mu                sync.Mutex
	script, subscript []step
	digest            string // the answer to a request that offers no tools
	requests          []request
	calls             int
	labels, results   map[string]string // by id, and by label
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	data, _ := io.ReadAll(r.Body)
	var body object
	if json.Unmarshal(data, &body) != nil || strings.Contains(strings.ToLower(r.URL.Path), "tokens") {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"input_tokens":10,"totalTokens":10,"models":[],"data":[]}`)
		return
	}
	req := m.wire.parse(body)
	req.raw = string(data)
	s := m.next(req)
	if s.plan != nil {
		s.calls = s.plan()
	}
	m.wire.answer(w, r, body, m.number(s))
}

func (m *model) next(req request) step {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !req.main {
		return step{text: m.digest}
	}
	m.requests = append(m.requests, req)
	for id, text := range req.results {
		// Hosts shorten old results, so the first sight of one counts.
		if label := m.labels[id]; m.results[label] == "" {
			m.results[label] = text
		}
	}
	script := &m.script
	if req.says(subtask) {
		script = &m.subscript
	}
	if len(*script) == 0 {
		return step{text: "Done."}
	}
	s := (*script)[0]
	*script = (*script)[1:]
	return s
}

func (m *model) number(s step) step {
	m.mu.Lock()
	defer m.mu.Unlock()
	s.calls = slices.Clone(s.calls)
	for i, c := range s.calls {
		m.calls++
		s.calls[i].id = fmt.Sprintf("call_%04d", m.calls)
		m.labels[s.calls[i].id] = c.label
	}
	return s
}

// saw reports whether an agent, or else its subagent, was ever sent a text.
func (m *model) saw(text string, subagent bool) bool {
	return slices.ContainsFunc(m.requests, func(r request) bool { return r.says(subtask) == subagent && r.says(text) })
}

func (m *model) result(label string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.results[label]
}

func marshal(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// event sends one server-sent event.
func event(w http.ResponseWriter, data object) {
	w.Header().Set("Content-Type", "text/event-stream")
	if name, ok := data["type"]; ok {
		fmt.Fprintf(w, "event: %s\n", name)
	}
	fmt.Fprintf(w, "data: %s\n\n", marshal(data))
}

func objects(v any) (all []object) {
	list, _ := v.([]any)
	for _, item := range list {
		if o, ok := item.(object); ok {
			all = append(all, o)
		}
	}
	return all
}

// textIn returns a string, or the texts of an array of blocks.
func textIn(v any) string {
	text, _ := v.(string)
	var texts []string
	for _, block := range objects(v) {
		texts = append(texts, textIn(block["text"])+textIn(block["encrypted_content"]))
	}
	return text + strings.Join(texts, "\n")
}

var anthropicWire = wire{
	parse: func(body object) request {
		r := request{main: len(objects(body["tools"])) > 0, texts: []string{textIn(body["system"])}, results: map[string]string{}}
		for _, message := range objects(body["messages"]) {
			r.texts = append(r.texts, textIn(message["content"]))
			for _, block := range objects(message["content"]) {
				if block["type"] == "tool_result" {
					r.results[textIn(block["tool_use_id"])] = textIn(block["content"])
				}
			}
		}
		return r
	},
	answer: func(w http.ResponseWriter, _ *http.Request, body object, s step) {
		var blocks, deltas []object
		if s.thought != "" {
			blocks, deltas = append(blocks, object{"type": "thinking", "thinking": s.thought, "signature": "c2ln"}), append(deltas, object{"type": "thinking_delta", "thinking": s.thought})
		}
		if s.text != "" {
			blocks, deltas = append(blocks, object{"type": "text", "text": s.text}), append(deltas, object{"type": "text_delta", "text": s.text})
		}
		stop := "end_turn"
		for _, c := range s.calls {
			blocks = append(blocks, object{"type": "tool_use", "id": c.id, "name": c.tool, "input": c.args})
			deltas, stop = append(deltas, object{"type": "input_json_delta", "partial_json": marshal(c.args)}), "tool_use"
		}
		usage := object{"input_tokens": 10, "output_tokens": 10}
		message := object{"id": "msg_" + randomID(), "type": "message", "role": "assistant", "model": body["model"], "content": []any{}, "usage": usage}
		if body["stream"] != true {
			message["content"], message["stop_reason"] = blocks, stop
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, marshal(message))
			return
		}
		event(w, object{"type": "message_start", "message": message})
		for i, block := range blocks {
			for name, empty := range (object{"thinking": "", "text": "", "input": object{}}) {
				if block[name] != nil {
					block[name] = empty
				}
			}
			event(w, object{"type": "content_block_start", "index": i, "content_block": block})
			event(w, object{"type": "content_block_delta", "index": i, "delta": deltas[i]})
			if block["type"] == "thinking" {
				event(w, object{"type": "content_block_delta", "index": i, "delta": object{"type": "signature_delta", "signature": "c2ln"}})
			}
			event(w, object{"type": "content_block_stop", "index": i})
			if block["type"] == "thinking" {
				// A real model takes this long to write its call, and hosts save
				// their transcripts meanwhile.
				_ = http.NewResponseController(w).Flush()
				time.Sleep(1500 * time.Millisecond)
			}
		}
		event(w, object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage})
		event(w, object{"type": "message_stop"})
	},
}

var geminiWire = wire{
	parse: func(body object) request {
		r := request{results: map[string]string{}}
		r.main = slices.ContainsFunc(objects(body["tools"]), func(tool object) bool { return tool["functionDeclarations"] != nil })
		if system, ok := body["systemInstruction"].(object); ok {
			r.texts = append(r.texts, textIn(system["parts"]))
		}
		for _, content := range objects(body["contents"]) {
			r.texts = append(r.texts, textIn(content["parts"]))
			for _, part := range objects(content["parts"]) {
				if answer, ok := part["functionResponse"].(object); ok {
					response, _ := answer["response"].(object)
					id := textIn(answer["id"])
					text := textIn(response["output"])
					if response["error"] != nil {
						text += "error: " + textIn(response["error"])
					}
					r.results[id[max(0, strings.LastIndex(id, "call_")):]] = text
				}
			}
		}
		return r
	},
	answer: func(w http.ResponseWriter, r *http.Request, _ object, s step) {
		var parts []object
		if s.thought != "" {
			parts = append(parts, object{"thought": true, "text": "**Planning** " + s.thought})
		}
		if s.text != "" {
			parts = append(parts, object{"text": s.text})
		}
		for _, c := range s.calls {
			parts = append(parts, object{"functionCall": object{"id": c.id, "name": c.tool, "args": c.args}})
		}
		answer := object{
			"candidates":    []object{{"content": object{"role": "model", "parts": parts}, "finishReason": "STOP"}},
			"usageMetadata": object{"promptTokenCount": 10, "totalTokenCount": 20},
		}
		if strings.Contains(r.URL.Path, "stream") {
			event(w, answer)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, marshal(answer))
	},
}

var responsesWire = wire{
	parse: func(body object) request {
		text, _ := body["text"].(object)
		r := request{main: text["format"] == nil, texts: []string{textIn(body["instructions"])}, results: map[string]string{}}
		for _, item := range objects(body["input"]) {
			if r.texts = append(r.texts, textIn(item["content"])); item["output"] != nil {
				r.results[textIn(item["call_id"])] = textIn(item["output"])
			}
		}
		return r
	},
	answer: func(w http.ResponseWriter, _ *http.Request, _ object, s step) {
		var items []object
		if s.thought != "" {
			items = append(items, object{"type": "reasoning", "id": "rs_" + randomID(), "summary": []object{{"type": "summary_text", "text": s.thought}}})
		}
		if s.text != "" {
			items = append(items, object{"type": "message", "role": "assistant", "id": "msg_" + randomID(), "content": []object{{"type": "output_text", "text": s.text}}})
		}
		for _, c := range s.calls {
			item := object{"type": "function_call", "call_id": c.id, "name": c.tool, "arguments": marshal(c.args)}
			if c.input != "" {
				item = object{"type": "custom_tool_call", "call_id": c.id, "name": c.tool, "input": c.input}
			}
			if c.namespace != "" {
				item["namespace"] = c.namespace
			}
			items = append(items, item)
		}
		id := "resp_" + randomID()
		event(w, object{"type": "response.created", "response": object{"id": id}})
		for _, item := range items {
			event(w, object{"type": "response.output_item.done", "item": item})
		}
		event(w, object{"type": "response.completed", "response": object{"id": id, "usage": object{"input_tokens": 10, "output_tokens": 10, "total_tokens": 20}}})
	},
}
