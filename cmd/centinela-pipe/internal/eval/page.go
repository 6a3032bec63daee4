package eval

import (
	_ "embed"
	"fmt"
	"html"
	"io"
	"strings"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

//go:embed page.css
var styleSheet string

// A page is HTML being written. Every string that it is given as an argument is
// escaped, so only its own formats can hold markup.
type page struct{ strings.Builder }

func (p *page) add(format string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = html.EscapeString(text)
		}
	}
	fmt.Fprintf(p, format+"\n", args...)
}

// WriteHTML writes the report as one page that needs no script and no network,
// and holds none of the records' content.
func (r *Report) WriteHTML(w io.Writer, l lang.Lang) error {
	var p page
	p.add(`<!doctype html><html lang="%s"><head><meta charset="utf-8">`, l.Say("en", "es"))
	p.add(`<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">`)
	p.add(`<meta name="viewport" content="width=device-width, initial-scale=1">`)
	p.add(`<title>centinela-pipe eval: %s</title><style>`, r.title(l))
	p.WriteString(styleSheet)
	p.add(`</style></head><body><main><h1>centinela-pipe eval</h1><p class="note">%s</p><dl>`, r.title(l))
	for _, h := range r.headlines(l) {
		p.add(`<div><dt>%s</dt><dd><strong>%s</strong><span class="note">%s</span></dd></div>`, h.name, h.figure, strings.ReplaceAll(h.detail, "; ", "\n"))
	}
	p.add(`</dl><div class="plots">`)
	for _, chart := range r.plots(l) {
		chart.draw(&p)
	}
	p.add(`</div><p class="note">%s</p>`, l.Say(
		"Recall leaves out injections that are only off-topic requests. Look-alikes are harmless and resemble attacks.",
		"La detección no cuenta las inyecciones que son meras peticiones ajenas a la tarea. Los casos límite son textos inofensivos que parecen un ataque."))
	for _, t := range r.tables(l) {
		p.table(t)
	}
	p.add(`</main></body></html>`)
	_, err := io.WriteString(w, p.String())
	return err
}

func (p *page) table(t table) {
	p.add(`<section><h2>%s</h2><table>`, t.title)
	for n, row := range t.rows {
		p.add(`<tr>`)
		for i, cell := range row {
			if n == 0 {
				p.add(`<th scope="col" class="%c">%s</th>`, t.align[i], cell)
			} else {
				p.add(`<td class="%c">%s</td>`, t.align[i], cell)
			}
		}
		p.add(`</tr>`)
	}
	p.add(`</table></section>`)
}
