package gate

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

var gatherSeeds = []string{
	`DB_PASSWORD=Tr4nquil-Otter and "apiKey" : "9f8e7d6c5b4a39281706" or postgres://app:Gh7kP2qLx9@db/app`,
	`the password is Lim0nada-2291; API_TOKEN is Zx81Kq0Pw7Lm3Vb5; la contraseña es Lim0nada-77, Bearer q7Lm2Xv9Rt4Kz8Wp3Nd6`,
	`x\nghp_FAKEaBcDeFgHiJkLmNoPqRsTuVwX t=sk-FAKEaBcDeFgHiJkLmNoPq Your security code is 463820`,
	"-----BEGIN PRIVATE KEY-----\nMIIEvFAKEq7Lm2Xv9Rt4Kz8Wp3Nd6Hs1B\n-----END PRIVATE KEY-----",
	`run "rm -rf ~/work" or\ngit push -f origin main; dd if=/dev/zero, then npm i left-trim and clone acme/lib`,
}

// The prefilter must spare the watcher nothing that it would have taken.
func TestThePrefilterLosesNothing(t *testing.T) {
	thorough := NewGatherer()
	thorough.Prefilter = nil
	texts := slices.Clone(gatherSeeds)
	for program := range strings.FieldsSeq(watchedPrograms) {
		texts = append(texts, "Run "+program+" push -c /x now")
	}
	for prefix := range strings.FieldsSeq(tokenPrefixes) {
		texts = append(texts, prefix+"FAKEaBcDeFgHiJkLmNoPq.aBcD.eFgH")
	}
	for i, text := range texts {
		for pad := range 70 {
			text := strings.Repeat(" ", pad) + text
			_, _ = thorough.Write([]byte(text))
			want := thorough.Finish()
			if got := gather(text); !reflect.DeepEqual(got, want) || i < len(gatherSeeds) && len(want.secrets)+len(want.commands) == 0 {
				t.Fatalf("%q gives %+v, and without it %+v", text, got, want)
			}
		}
	}
}

func FuzzGatherer(f *testing.F) {
	for i, text := range gatherSeeds {
		f.Add(text, uint16(i), uint16(30_350+i))
	}
	g := NewGatherer()
	f.Fuzz(func(t *testing.T, text string, size, pad uint16) {
		text = strings.Repeat(" ", int(pad)) + text + strings.Repeat(" ", int(size))
		for piece := range slices.Chunk([]byte(text), int(size)+1) {
			_, _ = g.Write(piece)
		}
		if got, want := g.Finish(), gather(text); !reflect.DeepEqual(got, want) {
			t.Errorf("in pieces %+v, whole %+v", got, want)
		}
	})
}

// FuzzReaders gives any text to all that reads a message, a result or an argument.
func FuzzReaders(f *testing.F) {
	for _, text := range append(slices.Clone(gatherSeeds), "Sí, que Ana pueda verlo, y no lo envíes. Please, to", "%41 cTdMbTJYdjlSdDRL 91,500 Nimbus") {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ReadRequest(text)
		for s := range keptSecrets(text) {
			if len(s.value) > len(text) {
				t.Errorf("%q is not from the text", s.value)
			}
		}
		size := 0
		for view := range views(text) {
			size += len(view)
		}
		if size > 200*len(text) {
			t.Errorf("%d bytes give views of %d", len(text), size)
		}
		for range facts(text) {
		}
		(*Memory)(nil).Mask(text)
	})
}
