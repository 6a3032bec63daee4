package frame

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	"centinela.example/centinela-pipe/frame/internal/window"
)

const secret = "fe0123456789abcd"

func newParser(t testing.TB) *Parser {
	t.Helper()
	p, err := NewParser(Markers{Open: "«", Close: "»", Secret: secret, Defused: "[defused-marker]"})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// fileLine is text as a spooled line would show it.
func fileLine(text string) Line {
	return Line{window.Source{File: strings.NewReader(text), Size: int64(len(text))}}
}

// guard parses and splices a line, and abbreviates what is always there.
func guard(t testing.TB, p *Parser, line Line, warning string) (f Frame, text, spliced string) {
	t.Helper()
	var scanned, out bytes.Buffer
	f, err := p.Parse(line, &scanned)
	if err != nil {
		t.Fatal(err)
	}
	if !f.IsJSON() {
		return f, "", ""
	}
	w := bufio.NewWriter(&out)
	if err := p.Splice(w, line, &f, warning, []byte("0")); err != nil || w.Flush() != nil {
		t.Fatal(err)
	}
	if !json.Valid(out.Bytes()) {
		t.Fatalf("not JSON: %s", &out)
	}
	return f, scanned.String(), abbreviate.Replace(out.String())
}

var abbreviate = strings.NewReplacer(`«\n`, "«", `\n»`, "»", `,"centinela":0}`+"\n", "}")

// Each is the output; the input is the same without its markers.
var keptShapes = []string{
	`{"content":"«»"}`,
	`{"z":1.50e+3,"content":"«a\u00f1\/ \ud800»","id":12345678901234567890123,"Id":null}`,
	`{ "cont\u0065nt" : "«a»" , "type":"x", "Type":"y" }`,
	`{"type":"tool_result","tool_use_id":"t"}`,
	`{"type":"tool_result","tool_use_id":"t","content":[]}`,
	`{"type":"tool_result","tool_use_id":"t","content":[{"text":"«a»","type":"text","cache_control":{"type":"ephemeral"}},{"type":"new"},{"type":"text","text":"«b»"}],"is_error":true}`,
	`{"content":[{"type":"search_result","source":"s","title":"t","content":[{"type":"text","text":"«a»"}]}]}`,
	`{"content":[{"source":{"data":"«a»","type":"text"},"type":"document"},{"type":"document","source":{"type":"content","content":"«b»"}},{"type":"document","source":{"type":"base64","data":"QQ=="}}]}`,
	`{"role":"user","content":[{"type":"tool_result","tool_use_id":"t","content":[{"type":"text","text":"«a»"}]},{"type":"tool_result","content":"«b»"}]}`,
	`{"role":"tool","tool_call_id":"c","content":["«a»",{"type":"text","text":"«b»"}]}`,
	`{"output":"«a»","type":"function_call_output","call_id":"c"}`,
	`{"type":"custom_tool_call_output","output":[{"type":"input_text","text":"«a»"},{"type":"input_image","image_url":"u"}],"content":"«b»"}`,
	`{"type":"shell_call_output","output":[{"stderr":"«a»","stdout":"«b»","outcome":{"type":"exit"}}]}`,
	`{"type":"computer_call_output","output":{"type":"computer_screenshot","image_url":"u"}}`,
	`{"functionResponse":{"name":"n","response":{"output":"«a»","count":3,"error":"«b»"}}}`,
	`{"role":"user","parts":[{"function_response":{"response":{"result":"«a»"}}}]}`,
	`{"lc":1,"type":"constructor","kwargs":{"content":"«a»","artifact":"b"}}`,
	`{"type":"tool","data":{"content":"«a»"}}`,
	`{"content":[{"type":"resource","resource":{"uri":"u","text":"«a»"}},{"type":"resource_link","uri":"u"}],"structuredContent":{"a":"b"}}`,
	`{"content":[{"type":"resource_link","uri":"a b","name":"a b","title":null,"description":"«a»","mimeType":"a; b","_meta":{"a":"a b"}}]}`,
	`{"content":[{"type":"text","text":"«a»","mode":"auto","note":"«a b»"},{"type":"new","id":"n1","body":"«a»","rows":[{"n":1,"cell":"«b»"}],"data":"«c»"}]}`,
	`{"result":{"content":[{"type":"text","text":"«a»"}]},"jsonrpc":"2.0","id":0}`,
	`{"jsonrpc":"2.0","id":1,"result":{"contents":[{"uri":"u","text":"«a»"},{"uri":"v","blob":"QQ=="}]}}`,
	`{"jsonrpc":"2.0","id":1,"result":{"messages":[{"role":"user","content":{"type":"text","text":"«a»"}}]}}`,
	`{"jsonrpc":"2.0","id":1,"error":{"code":-1,"message":"«a»"}}`,
}

var unmark = strings.NewReplacer("«", "", "»", "")

func TestShapesAreKept(t *testing.T) {
	p := newParser(t)
	for _, want := range keptShapes {
		in := unmark.Replace(want)
		for _, line := range []Line{LineOf([]byte(in)), fileLine(in), LineOf([]byte(bom + " " + in + " \r\n"))} {
			if f, _, got := guard(t, p, line, ""); f.Kind != Result || got != want {
				t.Errorf("kind %d\n got %s\nwant %s", f.Kind, got, want)
			}
		}
		if _, _, got := guard(t, p, LineOf([]byte(in)), "CAREFUL"); strings.Count(got, `CAREFUL\n«`) != 1 {
			t.Errorf("want one warning: %s", got)
		}
	}
}

func TestRewrittenContent(t *testing.T) {
	for _, c := range []struct{ in, warning, want string }{
		{`{"content":null}`, "", `{"content":"«null»"}`},
		{`{"content":[]}`, "", `{"content":"«[]»"}`},
		{`{"content":{"a":"b\n"},"n":1}`, "", `{"content":"«{\"a\":\"b\\n\"}»","n":1}`},
		{`{"content":[{"type":"file","url":"a"}]}`, "", `{"content":"«[{\"type\":\"file\",\"url\":\"a\"}]»"}`},
		{`{"content":[{"type":"text","value":"a"}]}`, "", `{"content":"«[{\"type\":\"text\",\"value\":\"a\"}]»"}`},
		{`{"content":[{"type":"text","text":[1]}]}`, "", `{"content":[{"type":"text","text":"«[1]»"}]}`},
		{`{"content":[{"type":"resource_link","name":"a","uri":"u","title":"b"}]}`, "W", `{"content":[{"type":"resource_link","name":"W\n«a»","uri":"u","title":"«b»"}]}`},
		{`{"content":[{"type":"text","text":"a","b c":1},{"type":"d e"}]}`, "", `{"content":["«{\"type\":\"text\",\"text\":\"a\",\"b c\":1}»","«{\"type\":\"d e\"}»"]}`},
		{`{"functionResponse":{"response":{"rows":["a"]}}}`, "", `{"functionResponse":{"response":{"rows":"«[\"a\"]»"}}}`},
		{`{"functionResponse":{"response":{"a b":1}}}`, "", `{"functionResponse":{"response":{"output":"«{\"a b\":1}»"}}}`},
		{`{"functionResponse":{"response":{"n":1}}}`, "W", `{"functionResponse":{"response":{"output":"W\n«{\"n\":1}»"}}}`},
		{`{"content":[{"type":"image","data":""}]}`, "W", `{"content":[{"type":"text","text":"W\n«»"},{"type":"image","data":""}]}`},
		{`{"type":"function_call_output","output":[ ]}`, "W", `{"type":"function_call_output","output":[{"type":"input_text","text":"W\n«»"} ]}`},
		{"{\"content\":\"a\",\"b\":\r{\"type\":\"centinela.session\"}\r}", "", `{"content":"«a»","b": {"type":"centinela.session"} }`},
	} {
		if _, _, got := guard(t, newParser(t), LineOf([]byte(c.in)), c.warning); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.in, got, c.want)
		}
	}
}

func TestLateStrangersAmongBlocksAreWrapped(t *testing.T) {
	const block = `{"type":"text","text":"«a»"},`
	in := `{"content":[` + unmark.Replace(strings.Repeat(block, 100)) + `{"note":"b"},"c"]}`
	want := `{"content":[` + strings.Repeat(block, 100) + `"«{\"note\":\"b\"}»","«c»"]}`
	if _, _, got := guard(t, newParser(t), LineOf([]byte(in)), ""); got != want {
		t.Errorf("got %s", got)
	}
}

func TestSpliceAfterOtherLines(t *testing.T) {
	p := newParser(t)
	var frames []Frame
	for _, shape := range keptShapes {
		f, _ := p.Parse(LineOf([]byte(unmark.Replace(shape))), io.Discard)
		frames = append(frames, f)
	}
	for i, shape := range keptShapes {
		var out strings.Builder
		w := bufio.NewWriter(&out)
		if err := p.Splice(w, LineOf([]byte(unmark.Replace(shape))), &frames[i], "", []byte("0")); err != nil || w.Flush() != nil || abbreviate.Replace(out.String()) != shape {
			t.Errorf("got %s, %v", &out, err)
		}
	}
}

func TestOtherObjectsBecomeText(t *testing.T) {
	for _, in := range []string{
		`{}`, ` {"a": 1} `, `{"output":"a"}`, `{"Content":"a"}`, `{"jsonrpc":"2.0","result":{"tools":[]}}`,
		`{"content":"a","centinela":1}`, `{"content":"a","CENTINELA":1}`, `{"content":"a","\u0063entinela":1}`,
		`{"content":"a","type":"centinela.taint"}`, `{"content":"a","type":"x","Type":"Centinela\u002e` + strings.Repeat("x", 999) + `"}`,
		`{"content":"a","content":"b"}`, `{"CONTENT":"a","content":"b"}`,
		`{"content":[{"type":"text","text":"a","TEXT":"b"}]}`,
		`{"type":"function_call_output","output":"a","Output":"b"}`,
		`{"functionResponse":{"response":{},"reſponse":{}}}`,
		`{"jsonrpc":"2.0","result":{"content":"a"},"result":{}}`,
	} {
		f, _, out := guard(t, newParser(t), LineOf([]byte(in+"\r\n")), "")
		var got map[string]string
		if err := json.Unmarshal([]byte(out), &got); err != nil || f.Kind != Object || len(got) != 1 || got["content"] != "«"+in+"»" {
			t.Errorf("%s: kind %d, %s", in, f.Kind, out)
		}
	}
}

func TestKinds(t *testing.T) {
	nest := func(n int) string { return `{"content":` + strings.Repeat("[", n-1) + strings.Repeat("]", n-1) + "}" }
	for want, lines := range map[Kind][]string{
		Blank:       {"", " \t\r\n", bom + "\n"},
		Text:        {"a", "[{}]", `"a"`, "1", "\x00{}", "\xff"},
		Malformed:   {`{"a":1}{}`, `{"a":1},`, `{,}`, `{"a":1,}`, `{"a":[1,]}`, `{"a":01}`, `{"a":1.}`, `{"a":-}`, `{"a":tru}`, `{"a":"\x"}`, "{\"a\":\"\t\"}", `{"a" 1}`, `{"a":[}}`, `{a:1}`},
		Truncated:   {`{`, "{\n", `{"a`, `{"a":"\u00`, `{"a":1`, `{"a":tr`, `{"a":[1,`},
		TooDeep:     {nest(1001), nest(100000)},
		Result:      {nest(1000)},
		InvalidUTF8: {"{\"content\":\"\xe9\"}"},
	} {
		for _, in := range lines {
			for _, line := range []Line{LineOf([]byte(in)), fileLine(in)} {
				if f, _, _ := guard(t, newParser(t), line, ""); f.Kind != want {
					t.Errorf("%.40q: kind %d, want %d", in, f.Kind, want)
				}
			}
		}
	}
}

// The padding moves every token of the line across the edges of the window and
// of the buffer of decoded text.
func TestEdgesChangeNothing(t *testing.T) {
	const tail = `\ud83d\ude00ñ\n` + secret + `","k\u0065y":[-1.5e3,true,null,"数"],"content":[{"text":"a","type":"text"},{"type":"text","text":"b"}]}`
	p := newParser(t)
	for _, edge := range []int{32 << 10, window.Size} {
		for n := edge - 300; n < edge; n++ {
			pad := strings.Repeat("x", n)
			in := `{"pad":"` + pad + tail
			wantText := "pad\n\n" + pad + "😀ñ\n" + secret + "\n\nkey\n\n数\n\ncontent\n\ntext\n\na\n\ntype\n\ntext\n\ntype\n\ntext\n\ntext\n\nb"
			want := strings.NewReplacer(secret, "[defused-marker]", `"a"`, `"«a»"`, `"b"`, `"«b»"`).Replace(in)
			for _, line := range []Line{LineOf([]byte(in)), fileLine(in)} {
				if _, text, got := guard(t, p, line, ""); text != wantText || got != want {
					t.Fatalf("with %d bytes of padding: text …%q, output …%s", n, text[min(n, len(text)):], got[min(n, len(got)):])
				}
			}
		}
	}
}

func TestLiveMarkersAreDefused(t *testing.T) {
	var escaped string
	for _, c := range secret {
		escaped += fmt.Sprintf(`\u%04X`, c)
	}
	for _, spelling := range []string{secret, strings.ToUpper(secret), escaped, escaped[:12] + secret[2:]} {
		for pad := range 40 {
			for _, format := range []string{`{"content":"%s%s %[2]s"}`, `{"%s%s":"%[2]s","content":""}`, `{"content":{"a":"%s%s%[2]s"}}`, `{"other":["%s%s","%[2]s"]}`} {
				in := fmt.Sprintf(format, strings.Repeat("f", pad), spelling)
				f, text, got := guard(t, newParser(t), LineOf([]byte(in)), "")
				start, end, found := f.LiveMarker()
				if !found || !strings.EqualFold(text[start:end], secret) || strings.Count(got, "[defused-marker]") != 2 {
					t.Fatalf("%s: marker at %d to %d, output %s", in, start, end, got)
				}
			}
		}
	}
	// A form feed and 15 digits are no marker, and replacing them would break the JSON.
	in := `{"content":"\` + secret + " " + secret + `"}`
	if _, _, got := guard(t, newParser(t), LineOf([]byte(in)), ""); got != `{"content":"«\`+secret+` [defused-marker]»"}` {
		t.Errorf("got %s", got)
	}
}

func TestMarkerAcrossACutInText(t *testing.T) {
	for cut := 1; cut < len(secret); cut++ {
		p := newParser(t)
		var out bytes.Buffer
		w := bufio.NewWriter(&out)
		for i, piece := range []string{"a " + secret[:cut], secret[cut:] + " b " + secret} {
			line := LineOf([]byte(piece))
			f, err := p.ParseText(line, io.Discard, i > 0)
			if _, _, found := f.LiveMarker(); err != nil || found != (i > 0) || p.SpliceText(w, line, &f, "") != nil || w.Flush() != nil {
				t.Fatalf("cut %d, piece %d: found %v, %v", cut, i, found, err)
			}
		}
		if want := "«\na " + secret[:cut] + "\n»«\n" + "[defused-marker]"[cut:] + " b [defused-marker]\n»"; out.String() != want {
			t.Errorf("got %q, want %q", &out, want)
		}
	}
}

func TestLocate(t *testing.T) {
	const in = `{"content":[{"type":"text","text":"\u00f1 ONE"}],"a key":{"ok":[0,"TWO"]},"THREE":"FOUR","` + secret + `":"FIVE","a_name_longer_than_the_limit":"SIX","z":"SEVEN"}`
	p, line := newParser(t), LineOf([]byte(in))
	f, text, _ := guard(t, p, line, "")
	var places []Place
	for _, word := range []string{"TWO", "ONE", "THREE", "FIVE", "SIX\n\nz", "z\n\nSEVEN"} {
		start := int64(strings.Index(text, word))
		places = append(places, Place{Start: start, End: start + int64(len(word))})
	}
	want := []Place{{"/1/ok/1", false, 0, 3}, {"/content/0/text", false, 3, 6}, {"/2", true, 0, 5}, {"/3", false, 0, 4}, {"/4", false, 0, 3}, {"/z", false, 0, 5}}
	if err := p.Locate(line, &f, places); err != nil || !reflect.DeepEqual(places, want) {
		t.Errorf("got %v, %v\nwant %v", places, err, want)
	}
}

func TestMediaAndFields(t *testing.T) {
	p := newParser(t)
	line := LineOf([]byte(`{"id":7,"name":"sh\u006ft","content":[{"type":"text","text":""},{"type":"image","data":""},{"type":"resource","resource":{"blob":""}},{"type":"audio","data":""}]}`))
	f, _, _ := guard(t, p, line, "")
	media, total, err := p.Media(line, &f, 2)
	if want := []Media{{"/content/1", "image"}, {"/content/2/resource", "file"}}; err != nil || total != 3 || !reflect.DeepEqual(media, want) {
		t.Errorf("got %v of %d, %v", media, total, err)
	}
	for field, want := range map[Field]string{FieldID: "7", FieldTool: "shot", FieldType: ""} {
		if got := string(p.Field(line, &f, field)); got != want {
			t.Errorf("field %d is %q, want %q", field, got, want)
		}
	}
}

func TestNoAllocation(t *testing.T) {
	p, w := newParser(t), bufio.NewWriter(io.Discard)
	for _, shape := range keptShapes {
		line := LineOf([]byte(unmark.Replace(shape)))
		if n := testing.AllocsPerRun(10, func() {
			if f, err := p.Parse(line, io.Discard); err != nil || p.Splice(w, line, &f, "", nil) != nil {
				t.Fatal(err)
			}
		}); n > 0 {
			t.Errorf("%v allocations for %s", n, shape)
		}
	}
}
