package console

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/mongocdc/mongocdc/shared/control"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/store"
)

// connectionForm is a connection as it is typed, and what has come of it.
type connectionForm struct {
	listener.Connection
	// Editing is false for a new one. Then says what follows a save: "listener" leads to the listener form, and
	// "choose" picks the connection in that form.
	Editing bool
	Then    string

	NameProblems, URIProblems listener.Problems
	Exposures                 []control.Exposure
	Reach                     *control.Reach
}

type connectionsPage struct {
	Connections []control.ConnectionView
	Form        connectionForm
}

func (c *console) connections(w http.ResponseWriter, r *http.Request) error {
	connections, err := c.ctl.Connections(r.Context())
	if err != nil {
		return err
	}
	data := connectionsPage{Connections: connections}
	if len(connections) == 0 {
		data.Form.Then = "listener"
	}
	return c.render(w, http.StatusOK, "connections", view{Title: "Connections", Section: "connections", Data: data})
}

func (c *console) editConnection(w http.ResponseWriter, r *http.Request) error {
	connection, err := c.ctl.Connection(r.Context(), r.PathValue("name"))
	if err != nil {
		return err
	}
	data := connectionsPage{[]control.ConnectionView{connection}, connectionForm{Connection: connection.Connection, Editing: true}}
	return c.render(w, http.StatusOK, "connection", view{Title: connection.Name, Section: "connections", Data: data})
}

func (c *console) deleteConnection(r *http.Request) (update, error) {
	return update{Go: "/connections", Message: "Deleted " + r.PathValue("name") + "."}, change(r, c.ctl.DeleteConnection)
}

// fileOf checks a lone connection as a file's would be.
func fileOf(connection listener.Connection) (*listener.File, error) {
	text, err := json.Marshal(map[string][]listener.Connection{"connections": {connection}})
	if err != nil {
		return nil, err
	}
	return listener.Parse(text)
}

func (c *console) submitConnection(r *http.Request) (update, error) {
	form := connectionForm{
		Connection: listener.Connection{Name: strings.TrimSpace(r.PostForm.Get("name")), URI: strings.TrimSpace(r.PostForm.Get("uri"))},
		Editing:    r.PostForm.Has("editing"), Then: r.PostForm.Get("then"),
	}
	u, err := c.tryConnection(r, &form)
	problems, isProblems := errors.AsType[listener.Problems](err)
	if u.Invalid = isProblems || is[unconfirmed](err); err != nil && !u.Invalid {
		return update{}, err
	}
	for _, problem := range problems {
		key := problem.Key
		if problem.Key = ""; strings.HasSuffix(key, ".name") {
			form.NameProblems = append(form.NameProblems, forForm(problem))
		} else {
			form.URIProblems = append(form.URIProblems, forForm(problem))
		}
	}
	return u.with("connection-outcome", form)
}

// tryConnection tests a connection or, if that is the step, saves it.
func (c *console) tryConnection(r *http.Request, form *connectionForm) (update, error) {
	file, err := fileOf(form.Connection)
	if err != nil {
		return update{}, err
	}
	if _, err := c.ctl.Connection(r.Context(), form.Name); err == nil && !form.Editing {
		return update{}, listener.Problems{{Key: "connections.name", Message: "there is a connection of this name already", Fix: "choose another"}}
	} else if err != nil && !errors.Is(err, store.ErrNotFound) {
		return update{}, err
	}
	if form.Exposures, err = c.requireConsent(r.Context(), file, ticked(r.PostForm["consent"])); err != nil {
		return update{}, err
	}
	if r.PathValue("step") != "save" {
		reach, err := c.ctl.TryConnection(r.Context(), file.Connections[0])
		if err == nil {
			form.Reach = &reach
		}
		return update{}, err
	}

	plan, err := c.ctl.Plan(r.Context(), file)
	if err != nil {
		return update{}, err
	}
	if err := c.apply(r, plan); err != nil {
		return update{}, err
	}
	u := update{Go: "/connections", Message: "Saved the connection " + form.Name + "."}
	switch form.Then {
	case "listener":
		u.Go = "/new"
	case "choose":
		u.Go, u.Done = "", true
		choice, err := c.connectionChoice(r, form.Name)
		if err != nil {
			return update{}, err
		}
		return u.with("connection-choice", choice)
	}
	return u, nil
}

func (c *console) apply(r *http.Request, plan *control.Plan) error {
	ctx, cancel := uninterrupted(r)
	defer cancel()
	return c.ctl.Apply(ctx, plan)
}

// connectionChoice is the list in the listener form.
type connectionChoice struct {
	Connections []control.ConnectionView
	Chosen      string
}

func (c *console) connectionChoice(r *http.Request, chosen string) (connectionChoice, error) {
	connections, err := c.ctl.Connections(r.Context())
	return connectionChoice{connections, chosen}, err
}

// suggestCollections answers with no suggestions where MongoDB gives none: the preview says why.
func (c *console) suggestCollections(w http.ResponseWriter, r *http.Request) error {
	reach, _ := c.ctl.Collections(r.Context(), r.PathValue("name"))
	return writeParts(w, "collection-suggestions", reach.Collections)
}
