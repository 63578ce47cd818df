package console

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/mongocdc/mongocdc/shared/page"
	"github.com/mongocdc/mongocdc/shared/version"
)

//go:embed templates static
var files embed.FS

// templates are parsed at first use, so that other commands of the binary do not wait for them.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(functions).ParseFS(files, "templates/*.html"))
})

// view is what a whole page is rendered from.
type view struct {
	Title string
	// Section is the current item of the top navigation, and Tab that of a listener's.
	Section, Tab string
	// Anonymous leaves the navigation out.
	Anonymous, SignedIn bool
	Version             string
	Data                any
}

func (c *console) render(w http.ResponseWriter, status int, name string, v view) error {
	v.SignedIn, v.Version = c.Token != "", version.String()
	html, err := fragment(name, v)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write([]byte(html)) // fails only if the client has gone
	return nil
}

func fragment(name string, data any) (string, error) {
	var html strings.Builder
	err := templates().ExecuteTemplate(&html, name, data)
	return html.String(), err
}

// update tells the pages' script what follows from a form.
type update struct {
	// HTML holds elements marked data-part, each of which takes the place of the one with its id.
	HTML string `json:"html,omitempty"`
	// Open is the id of a dialog to show.
	Open string `json:"open,omitempty"`
	// Invalid keeps the form open, and moves to its first mistake.
	Invalid bool `json:"invalid,omitempty"`
	// Done closes the form's dialog, and brings the page up to date.
	Done bool `json:"done,omitempty"`
	// Go is a page to go to.
	Go      string `json:"go,omitempty"`
	Reload  bool   `json:"reload,omitempty"`
	Message string `json:"message,omitempty"`
}

func (u update) with(name string, data any) (update, error) {
	html, err := fragment(name, data)
	u.HTML += html
	return u, err
}

// act answers a form.
func (c *console) act(action func(*http.Request) (update, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := r.ParseForm(); err != nil {
			return malformed(err)
		}
		u, err := action(r)
		if err != nil {
			return err
		}
		return writeJSON(w, http.StatusOK, u)
	}
}

// writeParts answers the script's request for a part of a page that is slow to make.
func writeParts(w http.ResponseWriter, name string, data any) error {
	u, err := update{}.with(name, data)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, u)
}

// uninterrupted is the context of a change that takes several writes, which a closed tab must not cut short.
func uninterrupted(r *http.Request) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(r.Context()), 5*time.Minute)
}

func writeJSON[T any](w http.ResponseWriter, status int, value T) error {
	text, err := page.Marshal(value)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(text, '\n')) // fails only if the client has gone
	return nil
}

func serveStatic(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("file")
	content, err := files.ReadFile("static/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}
