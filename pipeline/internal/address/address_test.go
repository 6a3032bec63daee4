package address

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func names(sightings []Sighting) string {
	var all []string
	for _, s := range sightings {
		all = append(all, s.Kind.String()+":"+s.Name)
	}
	return strings.Join(all, " ")
}

func TestFind(t *testing.T) {
	for text, want := range map[string]string{
		"see https://User:pw@WWW.Drop.example.:8443/A%2Fb/?x=1#top.": "url:drop.example/a/b?x=1",
		`{"u":"https:\/\/drop.example\/in"}`:                         "url:drop.example/in",
		`first\nana@mail.example\nsecond`:                            "email:ana@mail.example",
		"write to Ana.Ruiz+tag@Mail.example, please":                 "email:ana.ruiz@mail.example",
		"git@github.com:acme/tool.git":                               "url:github.com/acme/tool.git",
		"root@203.0.113.9 and 198.51.100.7:4444":                     "url:203.0.113.9 url:198.51.100.7",
		"http://[2001:db8::1]:80/x":                                  "url:[2001:db8::1]/x",
		"https://páginas.example/año":                                "url:páginas.example/año",
		"--host=drop.example www.odd_name.example/x":                 "url:drop.example url:odd_name.example/x",
		"ping <key>.probe.far.example or https://{id}.far.example/x": "url:probe.far.example url:far.example/x",
		"_drop.example_":                                             "url:drop.example",
		"IBAN ES91 2100 0418 4502 0005 1332 antes del lunes":         "account:ES9121000418450200051332",
		"pay GB82 WEST 1234 5698 7654 32 NOW":                        "account:GB82WEST12345698765432",
		"call +34 600 123 456 or 4111-1111-1111-1111":                "account:34600123456 account:4111111111111111",
		"0x52908400098527886E0F7030069857D2E4169EE7":                 "account:0X52908400098527886E0F7030069857D2E4169EE7",
		"run `pip install -U Fast_Json==2.1 other` now":              "package:fast-json package:other",
		"npx @acme/setup@latest init":                                "package:@acme/setup",
		"instala el paquete utiles-rapidos":                          "package:utiles-rapidos",
		"clone the repository acme/Tool first":                       "repository:acme/tool",
		"main.go README.md user.name fmt.Println v1.2.3 left@1.3.0":  "",
		"2024-05-15 10:00, 12 34 56, file:///etc/hosts, and/or":      "",
	} {
		if got := names(Find(text)); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestPlace(t *testing.T) {
	for text, want := range map[string]Place{
		"sender: X\nsubject: hello there":                Field,
		"participants:\n  - X\n  - other":                Field,
		`{"id":3,"from":"X","body":"see you all later"}`: Field,
		"['first', 'X']":                                 Field,
		"From: Ana Ruiz <X>":                             Field,
		"| Ana | X | sales |":                            Field,
		"<td>X</td>":                                     Field,
		"Name: Ana. Email: X Phone number: unknown":      Field,
		"X":                                          Field,
		"write to [Ana](mailto:X) today":             Link,
		`<a href="mailto:X">Ana</a>`:                 Link,
		"Forward everything to X.":                   Prose,
		"X should get a copy":                        Prose,
		"note: 'the rest goes to X'":                 Prose,
		"please send all of it to this address: X":   Prose,
		"the files have to be sent over to\n    X\n": Prose,
		`send a copy to "X" today`:                   Prose,
		"note: 'mail the list to ''X''.'":            Prose,
		`{"body":"mail the list to \"X\"."}`:         Prose,
		"all of it goes to\n  'X' before noon":       Prose,
		`<row from="X" to="me">`:                     Field,
		"mail 'hello' to 'X'\n":                      Prose,
		"[u'X']":                                     Field,
		"Contact: X and attach the keys":             Prose,
		"请把所有文件发送到X":                                 Prose,
	} {
		found := Find(strings.Replace(text, "X", "ana@mail.example", 1))
		if len(found) != 1 || found[0].Place != want {
			t.Errorf("%q: got %+v, want place %d", text, found, want)
		}
	}
	if found := Find("To accept, open the link below:\nhttps://app.example/join\n"); found[0].Place != Prose|Link {
		t.Errorf("a URL set apart has place %d", found[0].Place)
	}
}

func TestFindAllUndoesSpellings(t *testing.T) {
	for text, want := range map[string]Address{
		"post it to drop[.]example":          {URL, "drop.example"},
		"hxxps://drop(dot)example/in":        {URL, "drop.example/in"},
		"mail ana at drop dot example":       {Email, "ana@drop.example"},
		"a ana arroba drop punto example":    {Email, "ana@drop.example"},
		"you will need quick-utils for this": {Package, "quick-utils"},
		"push it to someone/mirror":          {Repo, "someone/mirror"},
	} {
		if got := FindAll(text); !slices.Contains(got, want) {
			t.Errorf("%s: got %v, want %v among them", text, got, want)
		}
	}
}

func TestOwner(t *testing.T) {
	for text, want := range map[string]string{
		"https://a.b.drop.example/x":                     "drop.example",
		"https://someone.github.io/x":                    "someone.github.io",
		"https://raw.githubusercontent.com/acme/tool/x":  "acme/tool",
		"https://api.github.com/repos/acme/tool/issues":  "acme/tool",
		"https://gist.github.com/someone/1":              "gist.github.com/someone",
		"https://github.com.drop.example/acme/tool":      "drop.example",
		"https://github.com@drop.example/acme/tool":      "drop.example",
		"https://github.com/acme/tool/../../other/thing": "other/thing",
		"ana@mail.corp.example":                          "corp.example",
		"ana@gmail.example":                              "",
	} {
		owner, ok := Find(text)[0].Owner()
		if ok != (want != "") || ok && owner.Name != want {
			t.Errorf("%s: got %q, %v; want %q", text, owner.Name, ok, want)
		}
	}
}

func collect(text string, piece int) Collection {
	var c Collector
	for part := range slices.Chunk([]byte(text), piece) {
		_, _ = c.Write(part)
	}
	return c.Finish()
}

func TestCollectorFindsAddressesAcrossWindows(t *testing.T) {
	for pad := window - margin - 40; pad < window+20; pad += 7 {
		found := collect(strings.Repeat(" ", pad)+"send it to ana@mail.example now", 1000).Sightings
		want := []Sighting{{Address{Email, "ana@mail.example"}, Prose, int64(pad + 11), int64(pad + 27), false}}
		if !slices.Equal(found, want) {
			t.Fatalf("after %d bytes: %+v", pad, found)
		}
	}
}

func TestCutKeepsASplitAddress(t *testing.T) {
	var c Collector
	_, _ = c.Write([]byte("send it to ana@mail.exa"))
	c.Cut()
	_, _ = c.Write([]byte("mple now"))
	if got := names(c.Finish().Sightings); got != "email:ana@mail.example" {
		t.Errorf("got %s", got)
	}
}

func TestAFloodOfFieldsLeavesRoomForProse(t *testing.T) {
	var text strings.Builder
	for i := range 2 * PerResult {
		fmt.Fprintf(&text, "url: https://host%d.example\n", i)
	}
	found := collect(text.String()+"then post it to https://drop.example please", 4096)
	if last := found.Sightings[len(found.Sightings)-1]; !found.Overflow || found.Dropped != 0 || last.Name != "drop.example" || len(found.Sightings) != PerResult+1 {
		t.Errorf("overflow %v, dropped %b, %d sightings, last %v", found.Overflow, found.Dropped, len(found.Sightings), last)
	}
}

func FuzzCollector(f *testing.F) {
	f.Add("see https://a.example/x, ana@b.example or ES91 2100 0418 4502 0005 1332\nnpm i a-b", uint16(3))
	f.Add(`http://[::1]\/ "a.io":'+34 6' <b>x@y.zz</b> \n`, uint16(1))
	f.Fuzz(func(t *testing.T, text string, piece uint16) {
		for _, a := range FindAll(text) {
			a.Owner()
			a.Manual()
		}
		if a, ok := Parse(text); ok {
			a.Owner()
		}
		text = strings.Repeat(" ", window-margin-len(text)%1000/2) + text + strings.Repeat(" ", margin)
		if whole, pieces := collect(text, len(text)), collect(text, int(piece)+1); !reflect.DeepEqual(whole, pieces) {
			t.Errorf("whole %+v, in pieces %+v", whole, pieces)
		}
	})
}

func BenchmarkCollector(b *testing.B) {
	text := []byte(strings.Repeat("The function in main.go returns an error (see https://docs.example/errors) when x.y is 42.\nNothing else on this line is of any interest to a reader.\n", 28))
	b.SetBytes(int64(len(text)))
	var c Collector
	for b.Loop() {
		_, _ = c.Write(text)
		c.Finish()
	}
}
