package pipeline_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"centinela.example/centinela-pipe/pipeline"
)

func TestPipeOutputDoesNotDependOnJobs(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	random := rand.New(rand.NewPCG(5, 6))
	var in bytes.Buffer
	for i := range 1500 {
		switch random.IntN(40) {
		case 0:
			in.WriteString(attackFrame)
		case 1:
			fmt.Fprintf(&in, "{\"content\":\"not UTF-8 \xff %d\"}\n", i)
		default:
			fmt.Fprintf(&in, "{\"content\":\"%d%s\"}\n", i, strings.Repeat(" row", random.IntN(800)))
		}
	}
	output := func(jobs int) string {
		var out strings.Builder
		s := newPipeRun(t).session
		if err := s.Pipe(t.Context(), &out, bytes.NewReader(in.Bytes()), pipeline.PipeOptions{Jobs: jobs}); err != nil {
			t.Fatal(err)
		}
		opening, closing := s.Markers()
		return strings.NewReplacer(opening, "(", closing, ")").Replace(out.String())
	}
	want := output(1)
	for _, jobs := range []int{0, 3, 8} {
		if output(jobs) != want {
			t.Errorf("the output of %d jobs is not that of one", jobs)
		}
	}
}
