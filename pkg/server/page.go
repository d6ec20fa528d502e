package server

import (
	"embed"
	"io/fs"
	"net/http"
	"path"
	"sync"
)

//go:embed page
var page embed.FS

// pagePolicy makes the browser block resources from other origins, and any conversion of text to markup.
const pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// pageFiles maps each URL path of the page to its embedded file.
var pageFiles = sync.OnceValue(func() map[string]string {
	files := map[string]string{"/": "page/index.html"}
	names, _ := fs.Glob(page, "page/*") // the pattern is well formed
	for _, name := range names {
		if path.Ext(name) != ".html" {
			files["/"+name] = name
		}
	}
	return files
})

func addPage(mux *http.ServeMux) {
	for route, name := range pageFiles() {
		if route == "/" {
			route = "/{$}"
		}
		mux.HandleFunc("GET "+route, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Security-Policy", pagePolicy)
			http.ServeFileFS(w, r, page, name)
		})
	}
}
