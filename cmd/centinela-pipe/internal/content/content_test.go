package content

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
	"centinela.example/centinela-pipe/pipeline"
)

func parse(t *testing.T, text string) *jsondoc.Doc {
	t.Helper()
	doc, err := jsondoc.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func TestTextsLeaveNothingOut(t *testing.T) {
	encode := base64.StdEncoding.EncodeToString
	dashed := strings.Repeat("these-words-are-valid-base64", 12)
	blob := encode([]byte(strings.Repeat("a long note ", 40)))
	for in, want := range map[string]string{
		`{"blob":"aG9s YQ"}`: "hola",
		`{"blob":"` + encode([]byte("un caf\xe9 con leche")) + `"}`:                             "con leche",
		`{"data":"` + encode([]byte(strings.Repeat("\x00", 50)+"a comment in an image")) + `"}`: "a comment in an image",
		`{"data":"` + dashed + `"}`:                          dashed,
		`{"text":"` + blob + `","blob":"` + blob + `"}`:      "a long note",
		`[` + strings.Repeat(`"a",`, 2*maxTexts) + `"last"]`: "last",
	} {
		texts := Texts(parse(t, in).Root())
		if len(texts) > maxTexts+1 || !slices.ContainsFunc(texts, func(text pipeline.Text) bool { return strings.Contains(text.Text, want) }) {
			t.Errorf("%.60s: %d texts, want %.40q among them", in, len(texts), want)
		}
	}
}

func TestDefuseKeepsTheRestOfABinaryBlob(t *testing.T) {
	session, err := pipeline.New(pipeline.Options{})
	if err != nil {
		t.Fatal(err)
	}
	_, end := session.Markers()
	quoted := func(text string) string {
		return `{"blob":"` + base64.StdEncoding.EncodeToString([]byte(strings.Repeat("\x89\x00", 99)+text)) + `"}`
	}
	doc := parse(t, quoted(end))
	if Defuse(session, doc.Root()); string(doc.Bytes()) != quoted(session.Defuse(end)) {
		t.Errorf("got %s", doc.Bytes())
	}
}

func TestIsBlocks(t *testing.T) {
	for in, want := range map[string]bool{
		`[{"type":"text","text":"a"},{"type":"image","data":""}]`: true,
		`[{"type":"text","text":"a"},{"type":"new","name":"b"}]`:  true,
		`[{"type":"file","name":"b"}]`:                            false,
		`[{"type":"text","name":"a"}]`:                            false,
		`[]`:                                                      false,
	} {
		if IsBlocks(parse(t, in).Root()) != want {
			t.Errorf("%s: want %v", in, want)
		}
	}
}
