package console

import (
	"encoding/json"
	"net/http"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/page"
	"github.com/mongocdc/mongocdc/shared/version"
)

// The parts of OpenAPI 3.1 that the document uses.
type (
	openAPIDocument struct {
		OpenAPI    string                                  `json:"openapi"`
		Info       map[string]string                       `json:"info"`
		Security   []map[string][]string                   `json:"security"`
		Paths      map[string]map[string]openAPIOperation  `json:"paths"`
		Components map[string]map[string]map[string]string `json:"components"`
	}
	openAPIOperation struct {
		ID         string                 `json:"operationId"`
		Summary    string                 `json:"summary"`
		Parameters []openAPIParameter     `json:"parameters,omitempty"`
		Request    *openAPIBody           `json:"requestBody,omitempty"`
		Responses  map[string]openAPIBody `json:"responses"`
	}
	openAPIParameter struct {
		Name        string             `json:"name"`
		In          string             `json:"in"`
		Description string             `json:"description,omitempty"`
		Required    bool               `json:"required,omitempty"`
		Schema      *jsonschema.Schema `json:"schema"`
	}
	openAPIBody struct {
		Description string                  `json:"description,omitempty"`
		Required    bool                    `json:"required,omitempty"`
		Content     map[string]openAPIMedia `json:"content,omitempty"`
	}
	openAPIMedia struct {
		Schema *jsonschema.Schema `json:"schema"`
	}
)

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

func (c *console) openAPI(*http.Request, nothing) (json.RawMessage, error) {
	document := openAPIDocument{
		OpenAPI:    "3.1.0",
		Info:       map[string]string{"title": "mongocdc", "version": version.String()},
		Security:   []map[string][]string{{"token": {}}, {}},
		Paths:      map[string]map[string]openAPIOperation{},
		Components: map[string]map[string]map[string]string{"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
	}
	for _, o := range c.operations() {
		described, err := o.describe()
		if err != nil {
			return nil, err
		}
		if document.Paths[o.Path()] == nil {
			document.Paths[o.Path()] = map[string]openAPIOperation{}
		}
		document.Paths[o.Path()][strings.ToLower(o.Method())] = described
	}
	return page.Marshal(document)
}

func (o operation) describe() (openAPIOperation, error) {
	d := openAPIOperation{ID: o.id, Summary: o.summary, Responses: map[string]openAPIBody{}}
	for _, match := range pathParameter.FindAllStringSubmatch(o.pattern, -1) {
		d.Parameters = append(d.Parameters, openAPIParameter{Name: match[1], In: "path", Required: true, Schema: &jsonschema.Schema{Type: "string"}})
	}
	for _, p := range o.query {
		d.Parameters = append(d.Parameters, openAPIParameter{Name: p.Name, In: "query", Description: p.Meaning, Schema: &jsonschema.Schema{Type: p.Type}})
	}
	var content [3]map[string]openAPIMedia
	for i, t := range []reflect.Type{o.in, o.out, reflect.TypeFor[failure]()} {
		var err error
		if content[i], err = contentOf(t); err != nil {
			return d, err
		}
	}
	request, success, failed := content[0], content[1], content[2]
	if request != nil {
		d.Request = &openAPIBody{Required: true, Content: request}
	}
	if o.in == reflect.TypeFor[listenerFile]() {
		request["application/yaml"] = request["application/json"]
	}
	if success == nil {
		d.Responses["204"] = openAPIBody{Description: "Done."}
	} else {
		d.Responses["200"] = openAPIBody{Description: "The result.", Content: success}
	}
	d.Responses["default"] = openAPIBody{Description: "What went wrong, and how to mend it.", Content: failed}
	return d, nil
}

func contentOf(t reflect.Type) (map[string]openAPIMedia, error) {
	switch {
	case t == nil:
		return map[string]openAPIMedia{"text/event-stream": {&jsonschema.Schema{Type: "string"}}}, nil
	case t == reflect.TypeFor[nothing]():
		return nil, nil
	case t.Kind() == reflect.Pointer:
		t = t.Elem() // a success is never null
	}
	file := listener.Schema()
	file.Schema = "" // the document's own dialect applies
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {Description: "Any JSON."},
		reflect.TypeFor[time.Time]():       {Type: "string", Format: "date-time"},
		reflect.TypeFor[listenerFile]():    file,
	}})
	return map[string]openAPIMedia{"application/json": {schema}}, err
}

// Method, Path, Summary and Query are for the page that lists the operations.
func (o operation) Method() string     { return strings.Fields(o.pattern)[0] }
func (o operation) Path() string       { return strings.Fields(o.pattern)[1] }
func (o operation) Summary() string    { return o.summary }
func (o operation) Query() []parameter { return o.query }

func (c *console) reference(w http.ResponseWriter, _ *http.Request) error {
	return c.render(w, http.StatusOK, "api", view{Title: "API", Section: "api", Data: c.operations()})
}
