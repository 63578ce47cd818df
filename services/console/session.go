package console

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	sessionCookie = "mongocdc_session"
	sessionLength = 7 * 24 * time.Hour
)

// authorized takes the token from programs, and from browsers a cookie that is signed with it.
func (c *console) authorized(next http.Handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		cookie, err := r.Cookie(sessionCookie)
		if c.Token == "" || strings.EqualFold(scheme, "Bearer") && c.isToken(bearer) || err == nil && c.isSession(cookie.Value, time.Now()) {
			next.ServeHTTP(w, r)
			return nil
		}
		w.Header().Set("WWW-Authenticate", `Bearer realm="mongocdc"`)
		switch {
		case isAPI(r):
			return rejection{http.StatusUnauthorized, "send the console's token in the header Authorization: Bearer"}
		case isScript(r):
			return rejection{http.StatusUnauthorized, "your session has ended; sign in again in another tab, and then go on here"}
		}
		return c.render(w, http.StatusUnauthorized, "login", view{Title: "Sign in", Anonymous: true})
	}
}

func (c *console) sign(text string) []byte {
	mac := hmac.New(sha256.New, []byte(c.Token))
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

// isToken compares digests, which takes the same time whatever the lengths.
func (c *console) isToken(text string) bool { return hmac.Equal(c.sign(text), c.sign(c.Token)) }

// session needs no state, so any replica accepts it, and a new token ends it.
func (c *console) session(expires int64) string {
	text := strconv.FormatInt(expires, 10)
	return text + "." + base64.RawURLEncoding.EncodeToString(c.sign("session "+text))
}

func (c *console) isSession(value string, now time.Time) bool {
	text, _, _ := strings.Cut(value, ".")
	expires, err := strconv.ParseInt(text, 10, 64)
	return err == nil && now.Unix() < expires && hmac.Equal([]byte(value), []byte(c.session(expires)))
}

func (c *console) login(w http.ResponseWriter, r *http.Request) error {
	r.Body = http.MaxBytesReader(w, r.Body, 16<<10)
	if err := r.ParseForm(); err != nil {
		return malformed(err)
	}
	if c.Token == "" || !c.isToken(strings.TrimSpace(r.PostForm.Get("token"))) {
		return rejection{http.StatusUnauthorized, "that is not this console's token"}
	}
	setSession(w, r, c.session(time.Now().Add(sessionLength).Unix()), int(sessionLength.Seconds()))
	return writeJSON(w, http.StatusOK, update{Reload: true})
}

func (c *console) logout(w http.ResponseWriter, r *http.Request) error {
	setSession(w, r, "", -1)
	return writeJSON(w, http.StatusOK, update{Go: "/"})
}

func setSession(w http.ResponseWriter, r *http.Request, value string, maxAge int) {
	http.SetCookie(w, &http.Cookie{
		Name: sessionCookie, Value: value, Path: "/", MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: strings.HasPrefix(r.Header.Get("Origin"), "https:"), // TLS ends at a proxy, so only the browser knows
	})
}
