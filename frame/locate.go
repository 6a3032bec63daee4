package frame

import (
	"centinela.example/centinela-pipe/frame/internal/shape"
	"centinela.example/centinela-pipe/frame/internal/syntax"
)

// Locate finds places in a line. Each comes with Start and End as offsets in
// the text that the scanner was given, and is rewritten to point into the
// frame. One that runs over several strings is cut to the one that holds most of
// it. Plain text has the path /content. Locate reads the line again, so keep it
// for flagged lines.
func (p *Parser) Locate(line Line, f *Frame, places []Place) error {
	if !f.IsJSON() {
		for i := range places {
			places[i].Path = "/content"
		}
		return nil
	}
	found := p.found[:0]
	for _, place := range places {
		found = append(found, syntax.Place{Start: place.Start, End: place.End})
	}
	p.found = found
	s := &p.walker.Scanner
	s.Open(line.src, f.start)
	if p.locator.IDs = f.ids; f.sorted {
		s.SortText()
	}
	p.locator.Locate(s, found, nil)
	for i := range places {
		places[i] = Place(found[i])
	}
	return s.Window.Err
}

// Media lists the first parts of a result that are not text, up to limit, and
// counts them all.
func (p *Parser) Media(line Line, f *Frame, limit int) (listed []Media, total int, err error) {
	if !f.media {
		return nil, 0, nil
	}
	list := mediaList{limit: limit}
	p.walk(line, f, &list)
	s := &p.walker.Scanner
	s.MoveTo(f.start)
	for i, path := range p.locator.Locate(s, nil, list.starts) {
		list.media[i].Path = path
	}
	return list.media, list.total, s.Window.Err
}

// walk visits a result again.
func (p *Parser) walk(line Line, f *Frame, visitor shape.Visitor) {
	p.walker.Scanner.Open(line.src, f.start)
	if f.parser != p || f.serial != p.serial {
		p.serial++
		if _, ok := p.walker.Read(f.start); !ok {
			return
		}
	}
	p.walker.Walk(visitor)
}

type mediaList struct {
	limit, total int
	media        []Media
	starts       []int64
}

func (*mediaList) Wrap(shape.Edit) {}

func (l *mediaList) Media(start int64, kind string) {
	if l.total++; l.total <= l.limit {
		l.media, l.starts = append(l.media, Media{Kind: kind}), append(l.starts, start)
	}
}
