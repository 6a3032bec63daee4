package address

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func FuzzClassify(f *testing.F) {
	var every []byte
	for c := range 256 {
		every = append(every, byte(c))
	}
	f.Add(every)
	f.Fuzz(func(t *testing.T, text []byte) {
		got, want := make([]block, len(text)/blockSize), make([]block, len(text)/blockSize)
		classify(got, text)
		if classifyPortably(want, text); !slices.Equal(got, want) {
			t.Errorf("got %x, want %x", got, want)
		}
	})
}

func FuzzTokenURL(f *testing.F) {
	for _, url := range []string{"www.A.example/x/#y", "a.example./x", "a.example//x/../y", "u@a.example:8/%41?b", "WWW.a.example", "a/.", "a.example/"} {
		f.Add(url)
	}
	f.Fuzz(func(t *testing.T, url string) {
		got, _ := parseTokenURL([]byte(url))
		if want, _ := parseURL(url); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

// FuzzPrefilter checks that a collector finds with it every destination that it
// finds by reading all the tokens.
func FuzzPrefilter(f *testing.F) {
	for pad, text := range []string{
		"see https://a.example/x, ana@b.example, far.io, a.b.shop, x.app/in, www.odd.zzz or 1.1.1.1 and //c.de",
		"ES91 2100 0418 4502 0005 1332, +34 600 123 456, 600-123-456 and iban:DE89370400440532013000",
		`{"a":"x\nfar.example\tNL91 ABNA 0417 1643 00 http:\/\/h\/x"} <key>.probe.far.example /dev/tcp/h.shop/1`,
	} {
		for shift := range blockSize {
			f.Add(text, uint16(shift+pad*(window-margin-100)/2))
		}
	}
	f.Fuzz(func(t *testing.T, text string, pad uint16) {
		comparePrefilter(t, strings.Repeat(" ", int(pad))+text[:min(len(text), maxToken)]+strings.Repeat(" ", int(pad)%2*window))
	})
}

func TestThePrefilterMissesNoDestination(t *testing.T) {
	parts := strings.Fields(`a far www . . . com io shop app go IO / // : :// @ = - _ ~ + # ? \ \n \/ " [ ] é 1 22 34 2100 ES91 ABNA 600123 http`)
	parts = append(parts, " ", " ", " ", "\n")
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		text := strings.Repeat(" ", random.IntN(2)*(blockSize-8))
		for range 1 + random.IntN(9) {
			text += parts[random.IntN(len(parts))]
		}
		comparePrefilter(t, text)
	}
}

var collectors = []Collector{{}, {Prefilter: NewPrefilter("", "", "")}}

func comparePrefilter(t *testing.T, text string) {
	var found [2][]Sighting
	for i := range collectors {
		_, _ = collectors[i].Write([]byte(text))
		found[i] = slices.DeleteFunc(collectors[i].Finish().Sightings, func(s Sighting) bool { return s.Kind >= Repo })
	}
	if !slices.Equal(found[0], found[1]) {
		t.Errorf("%q: without it %v, with it %v", strings.TrimSpace(text), found[0], found[1])
	}
}
