package eval

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

// The plotting area, within a picture of 520 by 340.
const plotLeft, plotTop, plotWidth, plotHeight = 58, 14, 440, 276

// A plot is lines in a square whose sides both run from 0 to 1.
type plot struct {
	title, xName, yName string
	xTicks              []tick
	lines               []line
	dotName             string
}

type xy struct{ x, y float64 }

type tick struct {
	x     float64
	label string
}

type line struct {
	name, class string
	points      []xy
	dot         xy // at the threshold in force
}

// A series is the records of one kind, which look the same in every plot.
type series struct {
	kind        kind
	name, class string
}

// series returns those that have records, the attacks first.
func (r *Report) series(l lang.Lang) []series {
	return slices.DeleteFunc([]series{
		{attack, l.Say("attacks", "ataques"), "attack"},
		{ordinary, l.Say("ordinary text", "texto normal"), "ordinary"},
		{hard, l.Say("look-alikes", "casos límite"), "hard"},
	}, func(s series) bool { return r.of(s.kind).Of == 0 })
}

func (r *Report) dotName(l lang.Lang) string {
	return l.Say("threshold %g", "umbral %g", r.Threshold)
}

// plots returns those that the records allow: the curve needs both labels.
func (r *Report) plots(l lang.Lang) []plot {
	if r.Recall.Of == 0 || r.FalseAlarms.Of+r.HardFalseAlarms.Of == 0 {
		return []plot{r.thresholdPlot(l)}
	}
	return []plot{r.curvePlot(l), r.thresholdPlot(l)}
}

// trace follows the curve from the highest threshold down.
func (r *Report) trace(at func(Point) xy) (points []xy) {
	for _, p := range r.curve {
		points = append(points, at(p))
	}
	return points
}

// curvePlot sets recall against false alarms. These are on a logarithmic axis,
// because only the lowest few percent are of any use.
func (r *Report) curvePlot(l lang.Lang) plot {
	const decades = 3
	place := func(rate float64) float64 { return max(0, 1+math.Log10(rate)/decades) }
	p := plot{
		title: l.Say("Recall against false alarms", "Detección frente a falsas alarmas"),
		xName: l.Say("false alarms", "falsas alarmas"), yName: l.Say("recall", "detección"), dotName: r.dotName(l),
		xTicks: []tick{{0, "≤0.1%"}, {place(0.01), "1%"}, {place(0.1), "10%"}, {1, "100%"}},
	}
	for _, series := range r.series(l)[1:] {
		at := func(p Point) xy { return xy{place(p.of(series.kind).rate()), p.Recall.rate()} }
		p.lines = append(p.lines, line{series.name, series.class, r.trace(at), at(r.Point)})
	}
	return p
}

func (r *Report) thresholdPlot(l lang.Lang) plot {
	p := plot{
		title: l.Say("What each threshold flags", "Qué salta con cada umbral"),
		xName: l.Say("threshold", "umbral"), yName: l.Say("flagged", "textos que saltan"), dotName: r.dotName(l),
	}
	for i := range 6 {
		p.xTicks = append(p.xTicks, tick{float64(i) / 5, fmt.Sprint(float64(i) / 5)})
	}
	for _, series := range r.series(l) {
		at := func(p Point) xy { return xy{p.Threshold, p.of(series.kind).rate()} }
		// A share holds until the threshold comes down to the next score.
		var steps []xy
		for i, point := range append(r.trace(at), xy{0, 1}) {
			if i > 0 {
				steps = append(steps, xy{point.x, steps[len(steps)-1].y})
			}
			steps = append(steps, point)
		}
		p.lines = append(p.lines, line{series.name, series.class, steps, at(r.Point)})
	}
	return p
}

// pixels places a point in the picture, to half a pixel.
func (p xy) pixels() xy {
	return xy{math.Round(2*(plotLeft+p.x*plotWidth)) / 2, math.Round(2*(plotTop+(1-p.y)*plotHeight)) / 2}
}

func (c plot) draw(p *page) {
	const right, bottom = plotLeft + plotWidth, plotTop + plotHeight
	p.add(`<figure><h2>%s</h2><svg viewBox="0 0 520 340" role="img" aria-label="%[1]s">`, c.title)
	for i := range 6 {
		y := xy{0, float64(i) / 5}.pixels().y
		p.add(`<path class="grid" d="M%d %gH%d"/><text x="%d" y="%g" text-anchor="end">%d%%</text>`, plotLeft, y, right, plotLeft-8, y+4, 20*i)
	}
	for _, t := range c.xTicks {
		x := xy{t.x, 0}.pixels().x
		p.add(`<path class="grid" d="M%g %dV%d"/><text x="%g" y="%d" text-anchor="middle">%s</text>`, x, plotTop, bottom, x, bottom+20, t.label)
	}
	p.add(`<text x="%d" y="%d" text-anchor="middle">%s</text>`, plotLeft+plotWidth/2, bottom+42, c.xName)
	p.add(`<text transform="translate(12 %d) rotate(-90)" text-anchor="middle">%s</text>`, plotTop+plotHeight/2, c.yName)
	for _, l := range c.lines {
		// Dropping what falls on one spot bounds the page, however many records there are.
		var points []string
		for _, point := range l.points {
			points = append(points, fmt.Sprintf("%g,%g", point.pixels().x, point.pixels().y))
		}
		p.add(`<polyline class="%s" points="%s"/>`, l.class, strings.Join(slices.Compact(points), " "))
		at := l.dot.pixels()
		p.add(`<circle class="%s" cx="%g" cy="%g" r="5"/>`, l.class, at.x, at.y)
	}
	p.add(`</svg><figcaption>`)
	for _, l := range c.lines {
		p.add(`<span><i class="%s"></i>%s</span>`, l.class, l.name)
	}
	p.add(`<span>● %s</span></figcaption></figure>`, c.dotName)
}
