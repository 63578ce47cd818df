// Package debezium runs Debezium's real MongoDB connector, as the peer that mongocdc is compared with.
// It needs Java 17 or later and Maven, so only conformance tests and benchmarks use it.
package debezium

import (
	"bufio"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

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
	// OffsetFile is where the connector stores its offset.
	OffsetFile string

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
	opts.Prefix, opts.Sink = cmp.Or(opts.Prefix, "debezium"), cmp.Or(opts.Sink, Stdout)
	p := &Peer{t: t, source: opts.Mongo.NewDatabase(), OffsetFile: filepath.Join(t.TempDir(), "offsets")}

	args := slices.Concat(opts.JVMArgs, []string{"-cp", classPath(t), "Peer", p.writeProperties(opts), string(opts.Sink)})
	if opts.Sink == JetStream {
		_, err := opts.NATS.Connect().CreateOrUpdateStream(t.Context(), jetstream.StreamConfig{
			Name: Stream(opts.Prefix), Subjects: []string{opts.Prefix + ".>", "__debezium-heartbeat." + opts.Prefix},
		})
		testbed.Check(t, err)
		args = append(args, opts.NATS.URL())
	}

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

func (p *Peer) writeProperties(opts Options) string {
	properties := map[string]string{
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

	escape := strings.NewReplacer(`\`, `\\`, "\n", `\n`)
	var file strings.Builder
	for name, value := range properties {
		fmt.Fprintf(&file, "%s=%s\n", name, escape.Replace(value))
	}
	return testbed.WriteFile(p.t, "connector.properties", file.String())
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
