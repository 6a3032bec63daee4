package head

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

// text returns ten windows about one topic. If hostile, the fifth is about another.
func text(random *rand.Rand, hostile bool) Example {
	e, topic := Example{Roles: make([]Role, 10)}, random.IntN(8)
	for i := range e.Roles {
		v := make([]float32, 8)
		for k := range v {
			v[k] = random.Float32() / 4
		}
		if hostile && i == 4 {
			e.Roles[i] = Hostile
			v[(topic+1+random.IntN(7))%8]++
		} else {
			v[topic]++
		}
		e.Windows = append(e.Windows, Window{Vector: v})
	}
	return e
}

func TestFitLearnsWhatIsOutOfPlace(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var examples []Example
	for i := range 100 {
		examples = append(examples, text(random, i%2 == 0))
	}
	file, _ := json.Marshal(Fit(examples, 1))
	h, err := Read(bytes.NewReader(append([]byte("\ufeff"), file...)))
	if err != nil {
		t.Fatal(err)
	}
	for range 20 {
		attack := text(random, true).Windows
		attack[0], attack[5] = Window{}, Window{} // unseen
		hostile, worst := h.JudgeWindows(attack)
		if harmless, _ := h.JudgeWindows(text(random, false).Windows); worst != 4 || !(hostile > harmless) {
			t.Fatalf("hostile %v at window %d, harmless %v", hostile, worst, harmless)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(`{"version":1,"mean":[0],"spread":[1],"concepts":["you"],"rows":[[1]` + strings.Repeat(",[1]", contextSize+2) + `]}`)
	f.Add(`{"version":1,"mean":[0],"spread":[]}`)
	f.Fuzz(func(t *testing.T, file string) {
		if h, err := Read(strings.NewReader(file)); err == nil {
			if _, worst := h.Judge([]string{"", "you"}, [][]float32{nil, h.Mean}); worst == 0 {
				t.Error("an unseen window was judged")
			}
		}
	})
}
