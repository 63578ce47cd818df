package console

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
)

// operation is one route of the API, with all that its documentation is made from.
type operation struct {
	id, pattern, summary string
	query                []parameter
	// in and out are the bodies' types. A stream of server-sent events has no out.
	in, out reflect.Type
	handle  handler
}

// parameter is a part of a query. Type is JSON Schema's.
type parameter struct{ Name, Type, Meaning string }

// nothing is the body of a request or an answer that has none.
type nothing struct{}

func define[In, Out any](id, pattern, summary string, do func(*http.Request, In) (Out, error), query ...parameter) operation {
	o := defineStream(id, pattern, summary, func(w http.ResponseWriter, r *http.Request) error {
		var in In
		if err := readBody(r.Body, &in); err != nil {
			return err
		}
		out, err := do(r, in)
		if err != nil {
			return err
		} else if _, none := any(out).(nothing); none {
			w.WriteHeader(http.StatusNoContent)
			return nil
		}
		return writeJSON(w, http.StatusOK, out)
	}, query...)
	o.in, o.out = reflect.TypeFor[In](), reflect.TypeFor[Out]()
	return o
}

func defineStream(id, pattern, summary string, handle handler, query ...parameter) operation {
	return operation{id: id, pattern: pattern, summary: summary, query: query, in: reflect.TypeFor[nothing](),
		handle: func(w http.ResponseWriter, r *http.Request) error {
			if err := checkQuery(r.URL.RawQuery, query); err != nil {
				return malformed(err)
			}
			return handle(w, r)
		}}
}

// checkQuery refuses what it does not know, since a misspelt parameter would widen what a request does.
func checkQuery(query string, known []parameter) error {
	values, err := url.ParseQuery(query)
	if err != nil {
		return err
	}
	for name := range values {
		i := slices.IndexFunc(known, func(p parameter) bool { return p.Name == name })
		if i < 0 {
			return fmt.Errorf("this operation has no parameter %.40q", name)
		}
		value := values.Get(name)
		if _, err := strconv.ParseUint(value, 10, 64); known[i].Type == "integer" && err != nil {
			return fmt.Errorf("%s is a whole number", name)
		} else if known[i].Type == "boolean" && value != "true" && value != "false" {
			return fmt.Errorf("%s is true or false", name)
		}
	}
	return nil
}

func readBody[In any](body io.Reader, in *In) error {
	switch in := any(in).(type) {
	case *nothing:
		return nil
	case *listenerFile:
		return in.read(body)
	}
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(in); errors.Is(err, io.EOF) {
		return malformed(errors.New("it needs a JSON body, if only {}"))
	} else if err != nil {
		return malformed(err)
	} else if decoder.More() {
		return malformed(errors.New("something follows its JSON"))
	}
	return nil
}
