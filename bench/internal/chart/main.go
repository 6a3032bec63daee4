// Command chart draws the output of BenchmarkTargetOneCore as an SVG bar chart:
//
//	go test ./bench -run '^$' -bench TargetOneCore -benchtime 3x | go run ./bench/internal/chart > docs/speed.svg
package main

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"log"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
)

// labels names the benchmark's programs.
var labels = map[string]string{
	"session":         "centinela-pipe --session",
	"plain":           "centinela-pipe",
	"no-avx512":       "centinela-pipe, no AVX-512",
	"purego":          "centinela-pipe, pure Go",
	"rg":              "rg -F, 2,000 phrases",
	"jq":              "jq -c .",
	"straightforward": "straightforward build",
}

func main() {
	output, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	speeds := parse(string(output))
	if len(speeds) == 0 {
		log.Fatal("the input has no result of BenchmarkTargetOneCore/unseen; set CENTINELA_BENCH_UNSEEN")
	}
	fmt.Print(draw(speeds))
}

// parse returns each program's best speed on unseen text, in MB/s, by its label.
func parse(output string) map[string]float64 {
	speeds := map[string]float64{}
	for line := range strings.Lines(output) {
		rest, ok := strings.CutPrefix(line, "BenchmarkTargetOneCore/unseen")
		fields := strings.Fields(rest)
		for i := 1; ok && i < len(fields); i++ {
			label := labels[strings.TrimSuffix(fields[i], "-MB/s")]
			if speed, err := strconv.ParseFloat(fields[i-1], 64); err == nil && label != "" {
				speeds[label] = max(speeds[label], speed)
			}
		}
	}
	return speeds
}

func draw(speeds map[string]float64) string {
	const left, longest, top, row = 200, 420, 40, 28
	names := slices.SortedFunc(maps.Keys(speeds), func(a, b string) int { return cmp.Compare(speeds[b], speeds[a]) })
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="720" height="%d" font-family="sans-serif" font-size="13">
<rect width="100%%" height="100%%" fill="white"/>
<text x="12" y="22" font-weight="bold">Unseen text handled per second of processor time: one core, through pipes</text>
`, top+row*len(names)+6)
	for i, name := range names {
		y, width, colour := top+row*i, longest*speeds[name]/speeds[names[0]], "#9aa5b1"
		if strings.HasPrefix(name, "centinela") {
			colour = "#1f6feb"
		}
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text><rect x="%d" y="%d" width="%.1f" height="20" fill="%s"/>`,
			left-8, y+15, html.EscapeString(name), left, y, width, colour)
		fmt.Fprintf(&svg, "<text x=\"%.1f\" y=\"%d\">%.0f MB/s</text>\n", left+width+6, y+15, speeds[name])
	}
	return svg.String() + "</svg>\n"
}
