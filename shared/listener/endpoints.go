package listener

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v4"
	"golang.org/x/net/http/httpguts"

	"github.com/mongocdc/mongocdc/shared/secret"
)

// The checks in this file are on values that hold secrets, so none passes on a library's error, which may quote them.

func checkReferences(text string) *fault {
	if err := secret.CheckReferences(text); err != nil {
		return faultOf(err)
	}
	return nil
}

var mongoURI = regexp.MustCompile(`^mongodb(?:\+srv)?://(?:([^@]*)@)?([^/?]*)([^?]*)`)

func checkURI(uri string) *fault {
	if len(uri) > maxURILength {
		return faultf("shorten it", "the URI is longer than %d bytes", maxURILength)
	}
	if f := checkReferences(uri); f != nil || strings.HasPrefix(uri, "${") {
		return f
	}
	parts := mongoURI.FindStringSubmatch(uri)
	if parts == nil {
		return &fault{"a MongoDB URI begins with mongodb:// or mongodb+srv://", "write it like mongodb://host/shop?replicaSet=rs0, or as ${MONGODB_URI}"}
	}
	credentials, hosts, path := parts[1], parts[2], parts[3]
	_, err := url.PathUnescape(credentials)
	if err != nil || strings.Contains(credentials, "/") || strings.Count(credentials, ":") > 1 || strings.Contains(hosts+path, "@") {
		return &fault{"the user name or password holds one of @ : / % unescaped", "write them as %40 %3A %2F %25, or use the properties mongodb.user and mongodb.password"}
	}
	if hosts == "" {
		return &fault{"the URI names no host", "write it like mongodb://host/shop"}
	}
	return nil
}

func checkWebhookURL(text string) *fault {
	if f := checkReferences(text); f != nil || strings.HasPrefix(text, "${") {
		return f
	}
	// Only what comes before a reference can be checked.
	known, _, partial := strings.Cut(text, "${")
	u, err := url.Parse(text)
	if partial {
		scheme, _, _ := strings.Cut(known, "://")
		u, err = url.Parse(scheme + "://host")
	}
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return &fault{"this is not an http or https URL", "write it like https://example.com/hook, with special characters percent-encoded"}
	}
	return nil
}

func checkWebhookSecret(text string) *fault {
	if f := checkReferences(text); f != nil || secret.HasReference(text) || text == secret.Mask {
		return f
	}
	encoded, ok := strings.CutPrefix(text, "whsec_")
	if key, err := base64.StdEncoding.DecodeString(encoded); !ok || err != nil || len(key) == 0 {
		return &fault{"a signing secret is whsec_ followed by base64", `make one with: echo "whsec_$(openssl rand -base64 32)"`}
	}
	return nil
}

// ownHeaders are set for each request, by HTTP or by the signature.
var ownHeaders = []string{"Connection", "Content-Length", "Host", "Transfer-Encoding", "Webhook-Id", "Webhook-Signature", "Webhook-Timestamp"}

// headers is a mapping of HTTP headers, or a list of their names and values.
type headers struct{ target *map[string]string }

func (v headers) read(r reader, n *yaml.Node) {
	all := map[string]string{}
	for key, content := range r.namedValues(n) {
		name := http.CanonicalHeaderKey(strings.TrimSpace(key.Value))
		if !httpguts.ValidHeaderFieldName(name) {
			r.refuse(key, &fault{"this is not the name of an HTTP header", "use letters, digits and -, then a colon and a space"})
			continue
		}
		r := r.at(name, key)
		text := r.scalar(content)
		text = strings.TrimSpace(text)
		f := checkReferences(text)
		switch {
		case all[name] != "":
			f = &fault{"this header is set twice", fixKeepOne}
		case slices.Contains(ownHeaders, name):
			f = &fault{"mongocdc sets this header itself", "remove it"}
		case !httpguts.ValidHeaderFieldValue(text):
			f = &fault{"a header cannot hold a line break or a control character", "write it on one line"}
		}
		if f != nil {
			r.refuse(key, f)
		} else if text != "" {
			all[name], *v.target = text, all
		}
	}
}

func (v headers) write() *yaml.Node {
	return sortedMapping(*v.target, func(_, text string) *yaml.Node { return textNode(text) })
}

func (headers) schema() *jsonschema.Schema {
	return &jsonschema.Schema{Type: "object", AdditionalProperties: &jsonschema.Schema{Types: []string{"string", "number", "boolean"}}}
}
