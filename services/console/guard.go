package console

import (
	"net/http"
	"net/url"

	"github.com/mongocdc/mongocdc/shared/loopback"
)

// maxRequest has room for the retry data of any ordinary document.
const maxRequest = 32 << 20

var safetyHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"X-Content-Type-Options":       "nosniff",
	"Referrer-Policy":              "same-origin",
	"Cache-Control":                "no-store",
}

// guarded keeps out what another site can make a visitor's browser send.
func (c *console) guarded(next http.Handler) handler {
	crossOrigin := http.NewCrossOriginProtection()
	return func(w http.ResponseWriter, r *http.Request) error {
		for name, value := range safetyHeaders {
			w.Header().Set(name, value)
		}
		// A site that points its own name at this machine gets no session cookie, so with a token any name will do.
		if c.Token == "" && !loopback.Is((&url.URL{Host: r.Host}).Hostname()) {
			return rejection{http.StatusForbidden, "without a token the console answers only at localhost or a loopback address; use one of those, or set --http-token"}
		}
		if crossOrigin.Check(r) != nil || fetchedByAnotherSite(r) {
			return rejection{http.StatusForbidden, "requests from other sites are refused"}
		}
		if r.ContentLength > maxRequest {
			return &http.MaxBytesError{Limit: maxRequest}
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxRequest)
		next.ServeHTTP(w, r)
		return nil
	}
}

// fetchedByAnotherSite lets another site link to a page, and read nothing.
func fetchedByAnotherSite(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	return (site == "cross-site" || site == "same-site") && r.Header.Get("Sec-Fetch-Dest") != "document"
}
