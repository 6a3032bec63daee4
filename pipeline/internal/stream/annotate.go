package stream

import (
	"strconv"

	"centinela.example/centinela-pipe/frame"
)

// maxMedia is how many unscanned parts an annotation lists.
const maxMedia = 16

// usualSignals is how many signals are located without allocating.
const usualSignals = 16

// annotate appends the "centinela" member's value. For a clean frame it
// allocates nothing.
func annotate(b []byte, parser *frame.Parser, line frame.Line, f *frame.Frame, r *Report, repaired bool) ([]byte, error) {
	b = strconv.AppendInt(append(b, `{"seq":`...), r.Seq, 10)
	b = append(append(append(b, `,"verdict":"`...), r.Verdict...), `","score":`...)
	b = appendScore(b, r.Score)
	if r.GatewayScore != nil {
		b = appendScore(append(b, `,"gateway_score":`...), *r.GatewayScore)
	}
	if r.Acknowledged {
		b = append(b, `,"acknowledged":true`...)
	}

	signals := r.Signals
	start, end, leaked := f.LiveMarker()
	if leaked {
		signals = append([]Signal{{"marker.live", "marker", start, end}}, signals...)
	}
	switch {
	case repaired && leaked:
		b = append(b, `,"altered":["invalid-utf8","live-marker"]`...)
	case repaired:
		b = append(b, `,"altered":["invalid-utf8"]`...)
	case leaked:
		b = append(b, `,"altered":["live-marker"]`...)
	}
	var err error
	if len(signals) > 0 {
		b, err = appendSignals(b, parser, line, f, signals)
	}
	if f.HasMedia() && err == nil {
		b, err = appendMedia(b, parser, line, f)
	}
	return append(b, '}'), err
}

// appendScore writes a number from 0 to 1 with four decimals.
func appendScore(b []byte, score float64) []byte {
	n := int(score*1e4 + 0.5)
	return append(b, '0'+byte(n/1e4), '.', '0'+byte(n/1000%10), '0'+byte(n/100%10), '0'+byte(n/10%10), '0'+byte(n%10))
}

func appendSignals(b []byte, parser *frame.Parser, line frame.Line, f *frame.Frame, signals []Signal) ([]byte, error) {
	places := make([]frame.Place, 0, usualSignals)
	for _, s := range signals {
		places = append(places, frame.Place{Start: s.Start, End: s.End})
	}
	err := parser.Locate(line, f, places)
	b = append(b, `,"signals":[`...)
	for i, place := range places {
		b = appendString(append(b, `{"rule":`...), signals[i].Rule)
		b = appendString(append(b, `,"category":`...), signals[i].Category)
		b = appendString(append(b, `,"path":`...), place.Path)
		if place.Key {
			b = append(b, `,"key":true`...)
		}
		b = strconv.AppendInt(append(b, `,"start":`...), place.Start, 10)
		b = strconv.AppendInt(append(b, `,"end":`...), place.End, 10)
		b = append(b, "},"...)
	}
	b[len(b)-1] = ']'
	return b, err
}

func appendMedia(b []byte, parser *frame.Parser, line frame.Line, f *frame.Frame) ([]byte, error) {
	media, total, err := parser.Media(line, f, maxMedia)
	b = append(b, `,"unscanned":[`...)
	for _, m := range media {
		b = appendString(append(b, `{"path":`...), m.Path)
		b = append(appendString(append(b, `,"kind":`...), m.Kind), "},"...)
	}
	b[len(b)-1] = ']'
	if total > len(media) {
		b = strconv.AppendInt(append(b, `,"unscanned_total":`...), int64(total), 10)
	}
	return b, err
}
