package manual

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

// calls returns each distinct use of a program in the manual's shell blocks and inline code, less redirections.
func calls(t *testing.T, program string) (found []string) {
	call := regexp.MustCompile(`(?m)(?:^|\$ |console )(` + program + ` [^#<>|\n]*)`)
	for _, p := range readManual(t) {
		for _, code := range slices.Concat(p.blocks["sh"], p.blocks["console"], p.spans) {
			for _, match := range call.FindAllStringSubmatch(code, -1) {
				found = append(found, strings.TrimSpace(match[1]))
			}
		}
	}
	require.NotEmpty(t, found)
	slices.Sort(found)
	return slices.Compact(found)
}

// With --help, mongocdc reads its whole command line and then does nothing.
func TestEveryCommandLineIsUnderstood(t *testing.T) {
	t.Parallel()
	shell := newTerminal(t, filepath.Dir(testbed.Binary(t)))
	for _, call := range calls(t, "mongocdc") {
		shell.run(call + " --help")
	}
	for _, mistake := range []string{"mongocdc snapshot orders --cancle", "mongocdc cursor rest orders"} {
		assert.Equal(t, 2, shell.start(mistake+" --help").Wait())
	}
}

func TestEveryMakeTargetExists(t *testing.T) {
	t.Parallel()
	for _, call := range calls(t, "make") {
		output, err := exec.Command("make", "--dry-run", "-C", testbed.Root(t), strings.Fields(call)[1]).CombinedOutput()
		assert.NoError(t, err, "%s\n%s", call, output)
	}
}

// openShop runs a listener called orders, and returns a terminal for it.
func openShop(t *testing.T, keys ...string) (*terminal, *testbed.Deployment, *testbed.Database) {
	t.Parallel()
	db, d := testbed.SharedMongo(t).NewDatabase(), testbed.Run(t, testbed.Options{})
	d.Apply(db.ListenerFile("orders", keys...))
	return newTerminal(t, filepath.Dir(testbed.Binary(t)), "MONGOCDC_NATS="+d.NATS.URL(), "MONGODB_URI="+db.URI()), d, db
}

// runPage runs a page's mongocdc lines in order, each rewritten by pairs of old and new text.
func (s *terminal) runPage(name string, pairs ...string) (printed string) {
	for _, line := range readPage(s.t, name).lines("mongocdc ") {
		printed += s.run(strings.NewReplacer(pairs...).Replace(line))
	}
	return printed
}

func TestSnapshotAndCursorCommandsRun(t *testing.T) {
	shell, _, db := openShop(t, "collections: orders, products")
	db.Insert("orders", bson.M{"_id": 1})
	db.Insert("products", testbed.Document(`{"updatedAt": {"$date": "2027-06-01T00:00:00Z"}}`), bson.M{})

	printed := shell.runPage("docs/snapshots.md",
		"mongocdc cursor reset", "echo y | mongocdc cursor reset", "2027-01-02T09:00:00Z", time.Now().Format(time.RFC3339))
	assert.Regexp(t, `(?s)Done: 3 rows.*Done: 1 row.*cancelled.*position.*The cursor is reset.*The cursor is reset`, printed)
}

func TestErrorCommandsRun(t *testing.T) {
	shell, d, db := openShop(t, "subscribers: [warehouse]")
	db.Insert("orders", bson.M{"_id": "eu_1042"})
	report := fmt.Appendf(nil, `{"subscriber": "warehouse", "event": %s, "message": "unknown SKU", "code": "422"}`,
		d.NATS.Subscribe("orders").Event().Raw)
	conn := d.NATS.Connect().Conn()
	testbed.Retry(t, "the courier", func() error {
		_, err := conn.Request("mongocdc.errors.orders", report, time.Second)
		return err
	})

	printed := shell.runPage("docs/subscribing.md",
		"warehouse-4001", "warehouse-1", "mongocdc errors edit", `echo '{"after": "edited"}' | mongocdc errors edit`)
	assert.Contains(t, printed, "unknown SKU")
	assert.Regexp(t, `(?s)resolved.*edited`, d.MustCLI("errors", "show", "orders", "warehouse-1").Stdout)
}

func TestImportCommandsRun(t *testing.T) {
	shell, _, _ := openShop(t)
	const offset = `{"sec": 1767225600, "ord": 1}`
	shell.write("application.properties", `debezium.source.connector.class=io.debezium.connector.mongodb.MongoDbConnector
debezium.source.topic.prefix=shop
debezium.source.mongodb.connection.string=${MONGODB_URI}`)
	shell.write("data/offsets.dat", offset)
	shell.write("connector.json", `{"name": "shop", "config": {"connector.class": "io.debezium.connector.mongodb.MongoDbConnector",
		"topic.prefix": "shop", "mongodb.connection.string": "${env:MONGODB_URI}"}}`)
	shell.write("offsets.json", `{"offsets": [{"partition": {"server_id": "shop"}, "offset": `+offset+`}]}`)

	imports := readPage(t, "docs/migrating.md").lines("mongocdc import")
	require.Len(t, imports, 2)
	for _, line := range imports {
		assert.Contains(t, shell.run(line+"\ncat listeners.yaml"), "startAt")
		assert.Contains(t, shell.run("mongocdc apply -f listeners.yaml --dry-run"), "listener shop: create")
	}
}
