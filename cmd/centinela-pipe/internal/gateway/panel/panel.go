// Package panel holds the admin panel's page, scripts and styles. They are plain
// files that need no build, and hold nothing secret.
package panel

import (
	"embed"
	"net/http"
	"path"
)

//go:embed index.html assets
var files embed.FS

// Page serves the panel's one page.
func Page(w http.ResponseWriter, r *http.Request) { serve(w, r, "index.html") }

// Asset serves the file that the path value "name" names.
func Asset(w http.ResponseWriter, r *http.Request) { serve(w, r, "assets/"+r.PathValue("name")) }

func serve(w http.ResponseWriter, r *http.Request, name string) {
	data, err := files.ReadFile(name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	// Package mime asks the system, and some Windows machines call .js plain
	// text, which a browser will not run.
	w.Header().Set("Content-Type", map[string]string{
		".html": "text/html; charset=utf-8",
		".css":  "text/css; charset=utf-8",
		".js":   "text/javascript; charset=utf-8",
		".svg":  "image/svg+xml",
	}[path.Ext(name)])
	_, _ = w.Write(data) // the client has gone
}
