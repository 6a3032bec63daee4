package jsondoc

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func parse(t *testing.T, text string) *Doc {
	t.Helper()
	doc, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func TestEditsKeepOtherBytes(t *testing.T) {
	for _, c := range []struct {
		in, want string
		edit     func(Value)
	}{
		{` {"n": 12345678901234567890, "a":"\u00e9\ud800"} `, ` {"n": 12345678901234567890, "a":"<\n\u00e9\ud800>"} `,
			func(v Value) { v.Get("a").SetText("<\n" + v.Get("a").Text() + ">") }},
		{`{"a":1,"b":2,"c":3}`, `{"c":3}`, func(v Value) { v.Get("b").Remove(); v.Get("a").Remove() }},
		{`{"a":1,"b":2}`, `{"c":[]}`, func(v Value) { v.Set("c", []byte("[]")); v.Get("a").Remove(); v.Get("b").Remove() }},
		{`[]`, `[1,2,3]`, func(v Value) { v.Append([]byte("3")); v.Prepend([]byte("1")); v.Prepend([]byte("2")) }},
		{`{"a":["x"]}`, `{"a":2}`, func(v Value) {
			v.Get("a").Replace([]byte("1"))
			v.Get("a").Append([]byte("0"))
			v.Get("a").Replace([]byte("2"))
		}},
		{`{"a":1}`, `{"a":1}`, func(v Value) { v.Get("b", "c").SetText("x"); v.Get("b").Remove() }},
	} {
		doc := parse(t, c.in)
		if c.edit(doc.Root()); string(doc.Bytes()) != c.want {
			t.Errorf("%s became %s, want %s", c.in, doc.Bytes(), c.want)
		}
	}
}

func TestPathsRepeatOnlyPlainNames(t *testing.T) {
	var got []string
	for _, s := range parse(t, `{"ok":[1,"a"],"not plain":{"x/y":"b"}}`).Root().Strings() {
		got = append(got, s.Path()+"="+s.Text())
	}
	if want := []string{"/0=ok", "/ok/1=a", "/1=not plain", "/1/0=x/y", "/1/0=b"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, s := range parse(t, strings.Repeat("[", 900)+`"a"`+strings.Repeat("]", 900)).Root().Strings() {
		if len(s.Path()) != 2*maxPathSteps {
			t.Errorf("a deep string has a path of %d bytes", len(s.Path()))
		}
	}
}

func TestEveryReadingOfANameIsSeen(t *testing.T) {
	root := parse(t, `{"text":"a","TEXT":"b","te\u0078t":"c","reſult":1,"id":2}`).Root()
	if n := len(slices.Collect(root.All("text"))); n != 3 || root.Get("text").Text() != "c" {
		t.Errorf("%d readings, the last is %s", n, root.Get("text").Raw())
	}
	if !root.Ambiguous("text") || !root.Ambiguous("result") || root.Ambiguous("id", "method") {
		t.Error("wrong about which names are ambiguous")
	}
}

// FuzzDoc compares the strings with those of encoding/json, and random edits
// with the same edits on a list of tokens.
func FuzzDoc(f *testing.F) {
	for seed := range uint64(40) {
		f.Add([]byte(` {"a" : [1, "x\\", {"b":null}, [ ]], "a":{ }, "c\"":[[-1e3,true],"\ud800"]} `), seed)
	}
	f.Add([]byte(`"x"`), uint64(0))
	f.Add([]byte(`1`), uint64(0))
	f.Fuzz(func(t *testing.T, data []byte, seed uint64) {
		doc, err := Parse(data)
		if (err == nil) != json.Valid(data) {
			t.Fatalf("Parse: %v, but encoding/json disagrees", err)
		}
		if err != nil {
			return
		}
		var got, want []any
		for _, s := range doc.Root().Strings() {
			got = append(got, s.Text())
		}
		for _, token := range tokens(data) {
			if _, ok := token.(string); ok {
				want = append(want, token)
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("strings %q, want %q", got, want)
		}
		want = editAtRandom(doc.Root(), rand.New(rand.NewPCG(seed, 0)))
		if out := doc.Bytes(); !json.Valid(out) || !reflect.DeepEqual(tokens(out), want) {
			t.Fatalf("edited to %s, want %v", out, want)
		}
	})
}

func tokens(data []byte) (all []any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		all = append(all, token)
	}
	return all
}

func editAtRandom(v Value, r *rand.Rand) []any {
	if v.Kind() != Array && v.Kind() != Object {
		if r.IntN(2) == 0 {
			return tokens(v.Raw())
		}
		v.SetText("<" + v.Text() + ">")
		return []any{"<" + v.Text() + ">"}
	}
	want := []any{json.Delim(v.Kind())}
	for v.Kind() == Array && r.IntN(3) == 0 {
		v.Prepend([]byte("true"))
		want = append(want, true)
	}
	v.children(func(name string, child Value) bool {
		inside := editAtRandom(child, r)
		if r.IntN(3) == 0 {
			child.Remove()
			return true
		}
		if v.Kind() == Object {
			want = append(want, name)
		}
		want = append(want, inside...)
		return true
	})
	if v.Kind() == Array && r.IntN(2) == 0 {
		v.Append([]byte("false"))
		want = append(want, false)
	}
	return append(want, json.Delim(v.Raw()[len(v.Raw())-1]))
}
