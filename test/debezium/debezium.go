// Package debezium runs Debezium's real MongoDB connector, as the peer that mongocdc is compared with.
// It needs Java 17 or later and Maven, so only conformance tests and benchmarks use it.
package debezium

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/test/testbed"
)

// Sink is where records go.
type Sink string

// The sinks.
const (
	// Stdout keeps every record for [Peer.Records].
	Stdout Sink = "stdout"
	// Discard only counts records. It is as fast as Debezium can be.
	Discard Sink = "discard"
	// JetStream publishes as Debezium Server's sink does, to the stream that [Stream] names.
	JetStream Sink = "jetstream"
	// None runs no connector, and leaves the JVM waiting for [Peer.Reconfigure].
	None Sink = "none"
)

// Options describes a connector.
type Options struct {
	// Mongo is the source. Narrow it with a property such as database.include.list.
	Mongo *testbed.Mongo
	// Prefix is topic.prefix. The default is "debezium".
	Prefix string
	// Sink defaults to Stdout.
	Sink Sink
	// NATS is the server for the JetStream sink.
	NATS *testbed.NATS
	// Schemas adds the schema block to keys and values.
	Schemas bool
	// Properties are the connector's and the engine's. All others keep Debezium's defaults.
	Properties map[string]string
	// JVMArgs are flags such as -Xmx1g.
	JVMArgs []string
}

// Peer is a running connector. After Stop, which stores its offset, Restart goes on from there.
type Peer struct {
	*testbed.Process
	// ConfigFile holds the connector's properties, and OffsetFile its stored offset.
	ConfigFile, OffsetFile string

	t          testbed.T
	source     *testbed.Database // holds nothing, but gives the connector a URI with an appName of its own
	stdout     *bufio.Reader
	unfinished []byte // the start of a line that is still being written
	streams    int    // how often WaitStreaming has returned
}

// Stream names the stream that the JetStream sink fills for a prefix.
func Stream(prefix string) string { return "DEBEZIUM_" + prefix }

// Start builds the connector if need be, and starts it. It does not wait: see [Peer.WaitStreaming].
func Start(t testbed.T, opts Options) *Peer {
	t.Helper()
	p := &Peer{t: t, ConfigFile: filepath.Join(t.TempDir(), "connector.properties")}
	p.configure(opts)
	args := slices.Concat(opts.JVMArgs, []string{"-cp", classPath(t), "Peer", p.ConfigFile})

	// A file, unlike a pipe, never makes the connector wait for its reader.
	writer, err := os.Create(filepath.Join(t.TempDir(), "stdout"))
	testbed.Check(t, err)
	reader, err := os.Open(writer.Name())
	testbed.Check(t, err)
	t.Cleanup(func() { _, _ = writer.Close(), reader.Close() })
	p.stdout = bufio.NewReader(reader)

	p.Process = testbed.Start(t, testbed.Command{Name: "Debezium", Path: java(), Args: args, Stdout: writer})
	return p
}

// Reconfigure stops the connector, drops its unread output, and starts another in the same JVM, with no offset.
func (p *Peer) Reconfigure(opts Options) {
	p.t.Helper()
	p.switchTo(Options{Mongo: opts.Mongo, Sink: None}) // so that the output of the two connectors cannot mix
	_, err := io.Copy(io.Discard, p.stdout)
	testbed.Check(p.t, err)
	p.unfinished, p.streams = nil, strings.Count(p.Output(), "Starting streaming")
	p.switchTo(opts)
}

func (p *Peer) switchTo(opts Options) {
	p.t.Helper()
	reads := func() int { return strings.Count(p.Output(), "Peer: properties read") }
	p.await("the JVM", func() bool { return reads() > 0 })
	before := reads()
	p.configure(opts)
	p.Signal(syscall.SIGHUP)
	p.await("Debezium to stop", func() bool { return reads() > before })
}

func (p *Peer) configure(opts Options) {
	p.t.Helper()
	opts.Prefix, opts.Sink = cmp.Or(opts.Prefix, "debezium"), cmp.Or(opts.Sink, Stdout)
	p.source, p.OffsetFile = opts.Mongo.NewDatabase(), filepath.Join(p.t.TempDir(), "offsets")
	properties := map[string]string{
		"peer.sink":                       string(opts.Sink),
		"name":                            opts.Prefix,
		"connector.class":                 "io.debezium.connector.mongodb.MongoDbConnector",
		"topic.prefix":                    opts.Prefix,
		"mongodb.connection.string":       p.source.URI(),
		"offset.storage":                  "org.apache.kafka.connect.storage.FileOffsetBackingStore",
		"offset.storage.file.filename":    p.OffsetFile,
		"key.converter.schemas.enable":    strconv.FormatBool(opts.Schemas),
		"value.converter.schemas.enable":  strconv.FormatBool(opts.Schemas),
		"header.converter.schemas.enable": strconv.FormatBool(opts.Schemas),
	}
	maps.Copy(properties, opts.Properties)
	if opts.Sink == JetStream {
		_, err := opts.NATS.Connect().CreateOrUpdateStream(p.t.Context(), jetstream.StreamConfig{
			Name: Stream(opts.Prefix), Subjects: []string{opts.Prefix + ".>", "__debezium-heartbeat." + opts.Prefix},
		})
		testbed.Check(p.t, err)
		properties["peer.nats"] = opts.NATS.URL()
	}

	escape := strings.NewReplacer(`\`, `\\`, "\n", `\n`)
	var file strings.Builder
	for name, value := range properties {
		fmt.Fprintf(&file, "%s=%s\n", name, escape.Replace(value))
	}
	testbed.Check(p.t, os.WriteFile(p.ConfigFile, []byte(file.String()), 0o600))
}

func classPath(t testbed.T) string {
	t.Helper()
	testbed.Prepare(t, "debezium", "mvn", "--batch-mode", "--quiet", "--file", "test/debezium/pom.xml", "compile")
	target := filepath.Join(testbed.Root(t), "test", "debezium", "target")
	jars, err := os.ReadFile(filepath.Join(target, "classpath"))
	testbed.Check(t, err)
	return filepath.Join(target, "classes") + string(os.PathListSeparator) + string(jars)
}

func java() string {
	if home := os.Getenv("JAVA_HOME"); home != "" {
		return filepath.Join(home, "bin", "java")
	}
	return "java"
}
