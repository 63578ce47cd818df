package console_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// contract holds each request and answer to the OpenAPI document, and knows which operations have not yet succeeded.
type contract struct {
	client
	// routes matches a request to a key of operations, by the document's own paths.
	routes     *http.ServeMux
	operations map[string]gjson.Result
	unused     map[string]bool
}

func newContract(c client) *contract {
	k := &contract{c, http.NewServeMux(), map[string]gjson.Result{}, map[string]bool{}}
	for path, item := range c.expect(http.StatusOK, "GET /api/openapi.json", "").get("paths").Map() {
		for method, operation := range item.Map() {
			pattern := strings.ToUpper(method) + " " + path
			k.routes.Handle(pattern, http.NotFoundHandler())
			k.operations[pattern], k.unused[pattern] = operation, true
		}
	}
	return k
}

func (k *contract) operation(route string, status int) gjson.Result {
	k.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequest(method, path, nil)
	require.NoError(k.t, err)
	_, pattern := k.routes.Handler(request)
	require.Contains(k.t, k.operations, pattern, "the document lacks %s", route)
	if status < http.StatusBadRequest {
		delete(k.unused, pattern)
	}
	return k.operations[pattern]
}

func (k *contract) call(status int, route, body string) answer {
	k.t.Helper()
	operation, a := k.operation(route, status), k.expect(status, route, body)
	response := operation.Get("responses.default")
	if status < http.StatusBadRequest {
		response = operation.Get("responses." + strconv.Itoa(status))
		if json.Valid([]byte(body)) {
			k.validate(operation.Get("requestBody"), body, route)
		}
	}
	require.True(k.t, response.Exists(), "%s does not document %d", route, status)
	if status != http.StatusNoContent {
		k.validate(response, a.text, route)
	}
	return a
}

func (k *contract) validate(described gjson.Result, text, route string) {
	k.t.Helper()
	var schema jsonschema.Schema
	require.NoError(k.t, json.Unmarshal([]byte(described.Get("content.application/json.schema").Raw), &schema), route)
	resolved, err := schema.Resolve(nil)
	require.NoError(k.t, err, route)
	require.NoError(k.t, resolved.Validate(gjson.Parse(text).Value()), "%s: %s", route, text)
}

func (k *contract) requireAllUsed() {
	require.Empty(k.t, slices.Sorted(maps.Keys(k.unused)), "documented operations that were never seen to work")
}
