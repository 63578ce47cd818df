package listener

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mongocdc/mongocdc/shared/fields"
)

// Compile checks a listener, and turns it into what the services use. A zero value that is not valid takes its default.
// The database is the connection's, or "" if its URI names none. The error is Problems, without lines.
func Compile(l Listener, database string) (*Config, error) {
	// Reading back what it writes holds a listener that came from elsewhere to the rules of the file.
	r := newReader()
	c := newCompiler(decodeListener(r, cmp.Or(l.describe().write(), mappingNode())), r)
	c.database = database
	if c.Properties[connectionString] != "" {
		c.refuse(propertyKey(connectionString), &fault{"only a listener file turns this into a connection", "name a connection instead"})
	}
	config := c.compile()
	for _, problems := range []Problems{*r.problems, config.Notes} {
		for i := range problems {
			problems[i].Listener = c.Name
		}
	}
	if err := r.problems.report(); err != nil {
		return nil, err
	}
	return config, nil
}

// compiler fills in the Config of a listener whose single values have been checked.
type compiler struct {
	*Config
	reader   reader
	database string
	// anyDatabase leaves out the checks that depend on the connection's database.
	anyDatabase bool
	// patternBytes counts the patterns compiled, with those of the file's earlier listeners.
	patternBytes int
}

func newCompiler(l Listener, r reader) *compiler {
	return &compiler{Config: &Config{Listener: l}, reader: r}
}

func (c *compiler) compile() *Config {
	if stored, err := json.Marshal(c.Listener); err != nil || len(stored) > MaxStoredSize {
		c.refuse("", &fault{"the listener is larger than 512 KiB", "split it, or match its collections with collection.include.list"})
		return c.Config
	}
	c.unhonoured()
	c.selection()
	c.capture()
	c.pipeline()
	c.where()
	c.mask()
	c.snapshot()
	c.start()
	c.output()
	c.driver()
	return c.Config
}

// refuse reports a problem with a key. An entry of it, if given, only makes the line more exact.
func (c *compiler) refuse(key string, f *fault, entry ...string) {
	c.reader.problems.add(c.problem(key, f, entry))
}

func (c *compiler) note(key string, f *fault, entry ...string) {
	if len(c.Notes) < maxProblems {
		c.Notes = append(c.Notes, c.problem(key, f, entry))
	}
}

func (c *compiler) problem(key string, f *fault, entry []string) Problem {
	line := c.reader.lines.nearest(joinKey(key, strings.Join(entry, ".")))
	return Problem{Line: line, Key: key, Message: f.message, Fix: f.fix}
}

// needs notes those of the properties that are set, though they do nothing without the given setting.
func (c *compiler) needs(setting string, names ...string) {
	for _, name := range names {
		if c.Properties[name] != "" && c.Properties[name] != rowsByName[name].Default {
			c.note(propertyKey(name), faultf("set that, or remove this", "has no effect without %s", setting))
		}
	}
}

// mistyped reports whether a key was written, but its value refused. What depends on it is then left unchecked.
func (c *compiler) mistyped(name string) bool {
	return c.Properties[name] == "" && c.reader.lines[propertyKey(name)] > 0
}

func (c *compiler) text(name string) string {
	return cmp.Or(c.Properties[name], rowsByName[name].Default)
}

func (c *compiler) flag(name string) bool { return c.text(name) == "true" }

func (c *compiler) number(name string) int64 {
	n, _ := strconv.ParseInt(c.text(name), 10, 64) // unset is zero
	return n
}

func (c *compiler) millis(name string) time.Duration {
	return time.Duration(c.number(name)) * time.Millisecond
}

func (c *compiler) unhonoured() {
	for _, name := range slices.Sorted(maps.Keys(c.Properties)) {
		_, row := findProperty(name)
		reason := strings.ReplaceAll(row.Text, "`", "")
		switch {
		case row.Support == NoEffect:
			c.note(propertyKey(name), &fault{message: "has no effect here: " + reason})
		case row.Support == Refused && !strings.EqualFold(c.Properties[name], row.Default):
			c.refuse(propertyKey(name), &fault{"is not supported: " + reason, strings.ReplaceAll(row.Fix, "`", "")})
		}
	}
}

func (c *compiler) capture() {
	mode := c.text("capture.mode")
	c.Capture = Capture{
		After:    strings.Contains(mode, "update_full"),
		Before:   strings.Contains(mode, "pre_image"),
		MaxAwait: c.millis("cursor.max.await.time.ms"),
	}
	if c.Capture.After {
		c.Capture.PostImage = c.text("capture.mode.full.update.type") == "post_image"
	} else {
		c.needs("a capture.mode with update_full", "capture.mode.full.update.type")
	}

	const oversize, threshold = "cursor.oversize.handling.mode", "cursor.oversize.skip.threshold"
	c.Capture.FailOversize = c.text(oversize) == "fail"
	if c.text(oversize) != "skip" {
		c.needs(oversize+": skip", threshold)
	} else if c.Capture.SkipOver = int(c.number(threshold)); c.Capture.SkipOver == 0 && !c.mistyped(threshold) {
		c.refuse(propertyKey(oversize), &fault{"with a threshold of 0, skip would drop every event that has a document", "set " + threshold + " to a number of bytes"})
	}
	c.skippedOperations()
}

func (c *compiler) skippedOperations() {
	const name = "skipped.operations"
	operations := splitList(strings.ToLower(c.text(name)), false)
	for _, operation := range operations {
		if !slices.Contains([]string{"c", "u", "d", "t", "r"}, operation) && (operation != "none" || len(operations) > 1) {
			c.refuse(propertyKey(name), faultf("list any of c (inserts), u (updates) and d (deletes), or write none alone", "%s is not an operation to skip", quote(operation)))
		}
	}
	if c.text("cursor.pipeline.order") == "user_only" {
		c.needs("another cursor.pipeline.order than user_only", name)
		return
	}
	c.Capture.SkipInserts = slices.Contains(operations, "c")
	c.Capture.SkipUpdates = slices.Contains(operations, "u")
	c.Capture.SkipDeletes = slices.Contains(operations, "d")
}

func (c *compiler) mask() {
	var errs []fields.MaskError
	c.Mask, errs = fields.ParseMask(c.text("field.exclude.list"), c.text("field.renames"))
	for _, err := range errs {
		c.refuse(propertyKey(err.Property), &fault{err.Message, err.Fix})
	}
}

func (c *compiler) driver() {
	c.Driver = Driver{
		User:              c.text("mongodb.user"),
		Password:          c.text("mongodb.password"),
		AuthSource:        c.text("mongodb.authsource"),
		TLS:               c.flag("mongodb.ssl.enabled"),
		AnyHostname:       c.flag("mongodb.ssl.invalid.hostname.allowed"),
		ConnectTimeout:    c.millis("mongodb.connect.timeout.ms"),
		SelectionTimeout:  c.millis("mongodb.server.selection.timeout.ms"),
		HeartbeatInterval: c.millis("mongodb.heartbeat.frequency.ms"),
		SocketTimeout:     c.millis("mongodb.socket.timeout.ms"),
	}
	c.Retry = Retry{Max: int(c.number("errors.max.retries")), Wait: c.millis("retriable.restart.connector.wait.ms")}
}
