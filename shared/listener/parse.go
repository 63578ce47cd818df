package listener

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Parse reads a listener file, in YAML or JSON, and makes every check that needs no server and no environment.
// Its error is Problems, with all the mistakes found.
//
// A listener may name a connection that is not in the file, and a secret may be masked: see RestoreSecrets.
func Parse(data []byte) (*File, error) {
	p := parser{reader: newReader(), file: &File{lines: map[string]lines{"": {}}}}
	roots, problems := loadDocuments(data)
	*p.problems = problems
	for _, root := range roots {
		if !isNull(root) {
			p.describe().read(p.reader, withoutExtensions(root, p.describe()))
		}
	}
	if count := max(len(p.file.Listeners), len(p.file.Connections)); count > maxListeners {
		p.refuse(roots[len(roots)-1], tooMany(maxListeners))
	} else if count == 0 && len(*p.problems) == 0 {
		p.problems.add(Problem{Line: 1, Message: "the file has no listeners and no connections", Fix: `add "listeners:" with at least a name`})
	}
	p.connect()
	p.checkSubjects()
	if err := p.problems.report(); err != nil {
		return nil, err
	}
	return p.file, nil
}

// Line returns the line of a listener's key, or of the nearest key round it. With no listener, the key is
// one of a connection's, such as "connections.shop.uri". It returns zero for what did not come from Parse.
func (f *File) Line(listener, key string) int { return f.lines[listener].nearest(key) }

// parser gathers the documents of one file.
type parser struct {
	reader
	file *File
	// undecided holds the listeners that name no connection.
	undecided []string
	// declared counts the connections, valid or not.
	declared int
	// patternBytes counts the patterns of all listeners so far.
	patternBytes int
	// subjects holds what each listener with `output: events` publishes under.
	subjects []subjectRoot
}

type subjectRoot struct{ listener, prefix string }

// withoutExtensions leaves out the top-level keys that only serve editors, or hold anchors.
func withoutExtensions(root *yaml.Node, file object) *yaml.Node {
	if root.Kind != yaml.MappingNode {
		return root
	}
	kept := *root
	kept.Content = nil
	for key, value := range pairs(root) {
		if file.index(key.Value) >= 0 || value.Anchor == "" && key.Value != "$schema" && !strings.HasPrefix(key.Value, "x-") {
			kept.Content = append(kept.Content, key, value)
		}
	}
	return &kept
}

func (p *parser) readConnection(_ reader, n *yaml.Node) (Connection, bool) {
	p.declared++
	var c Connection
	r := newReader()
	c.describe().read(r.at("", n), n)
	place := joinKey("connections", c.Name)
	first := p.file.lines[""][place]
	if first > 0 && c.Name != "" {
		r.refuse(n, faultf("rename or remove one", "there is a connection of this name on line %d", first))
	}
	for _, problem := range *r.problems {
		problem.Key = joinKey(place, problem.Key)
		p.problems.add(problem)
	}
	for key, line := range r.lines {
		p.file.lines[""][joinKey(place, key)] = line
	}
	return c, c.Name != "" && first == 0
}

func (p *parser) readListener(_ reader, n *yaml.Node) (Listener, bool) {
	r := newReader()
	l := decodeListener(r, n)
	if n.Kind == yaml.MappingNode {
		c := newCompiler(l, r)
		c.anyDatabase, c.patternBytes = true, p.patternBytes
		if config := c.compile(); l.Output == OutputEvents && l.Name != "" {
			p.subjects = append(p.subjects, subjectRoot{l.Name, config.Envelope.Topics.Prefix})
		}
		p.patternBytes = c.patternBytes
	}
	first := p.file.lines[l.Name]
	if first != nil && l.Name != "" {
		r.at("name", n).refuse(n, faultf("rename or remove one", "there is a listener of this name on line %d", first[""]))
	}
	for _, problem := range *r.problems {
		problem.Listener = l.Name
		p.problems.add(problem)
	}
	if first != nil {
		return l, false
	}
	if r.lines["connection"] == 0 && r.lines[propertyKey(connectionString)] == 0 {
		p.undecided = append(p.undecided, l.Name)
	}
	if r.lines["pipeline"] == 0 {
		r.lines["pipeline"] = r.lines[propertyKey("cursor.pipeline")]
	}
	p.file.lines[l.Name] = r.lines
	return l, true
}

// connect gives each listener its connection, once all of them have been read.
func (p *parser) connect() {
	declared := p.file.Connections
	for i := range p.file.Listeners {
		l := &p.file.Listeners[i]
		switch {
		case l.Properties[connectionString] != "":
			p.adoptConnectionString(l)
		case !slices.Contains(p.undecided, l.Name):
		case p.declared == 0:
			p.refuseKey(l.Name, "connection", &fault{"the listener names no connection, and the file has none", `add "connections:" with a name and a uri, or name one that was applied earlier`})
		case p.declared > 1:
			p.refuseKey(l.Name, "connection", &fault{"the listener names no connection, and the file has several", `add "connection:" with the name of one`})
		case len(declared) == 1:
			l.Connection = declared[0].Name
		}
	}
}

// adoptConnectionString turns Debezium's property into a connection named after the listener.
func (p *parser) adoptConnectionString(l *Listener) {
	key, own := propertyKey(connectionString), Connection{Name: l.Name, URI: l.Properties[connectionString]}
	i := slices.IndexFunc(p.file.Connections, func(c Connection) bool { return c.Name == own.Name })
	switch {
	case l.Connection != "":
		p.refuseKey(l.Name, key, &fault{"the listener also names a connection", fixKeepOne})
	case i < 0:
		p.file.Connections = append(p.file.Connections, own)
		p.file.lines[""][joinKey("connections", own.Name)] = p.file.Line(l.Name, key)
	case p.file.Connections[i] != own:
		p.refuseKey(l.Name, key, &fault{"this makes a connection named after the listener, but the file has another of that name", "rename that connection"})
	}
	l.Connection = own.Name
	if delete(l.Properties, connectionString); len(l.Properties) == 0 {
		l.Properties = nil
	}
}

// checkSubjects refuses listeners whose streams would claim the same subjects.
func (p *parser) checkSubjects() {
	for i, a := range p.subjects {
		for _, b := range p.subjects[:i] {
			if a.listener != b.listener && (under(a.prefix, b.prefix) || under(b.prefix, a.prefix)) {
				p.refuseKey(a.listener, propertyKey("topic.prefix"), &fault{
					fmt.Sprintf("the subjects under %s overlap those of listener %s", a.prefix, b.listener), "give each listener a topic.prefix of its own",
				})
			}
		}
	}
}

// under reports whether a subject is root, or below it.
func under(subject, root string) bool {
	rest, ok := strings.CutPrefix(subject, root)
	return ok && (rest == "" || rest[0] == '.')
}

func (p *parser) refuseKey(listener, key string, f *fault) {
	p.problems.add(Problem{Line: p.file.Line(listener, key), Listener: listener, Key: key, Message: f.message, Fix: f.fix})
}
