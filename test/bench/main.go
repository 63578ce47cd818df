// Command bench measures mongocdc beside Debezium and beside a bare driver loop, on real servers, and prints Markdown
// tables. It needs Linux, and an otherwise idle machine. docs/performance.md describes the method.
package main

import (
	"flag"
	"regexp"
	"time"

	"github.com/mongocdc/mongocdc/test/testbed"
)

var (
	only    = flag.String("only", "", "run only the sections and workloads whose `regexp` matches, such as main/inserts")
	runs    = flag.Int("runs", 3, "runs of each contender on each workload")
	peer    = flag.Bool("debezium", true, "run Debezium too, which needs Java 17 and Maven")
	tuning  = flag.String("tuning", "", "more of Debezium's `properties`, as name=value with spaces between them")
	limit   = flag.Duration("limit", 5*time.Second, "how long a run of Debezium or of a bare loop may go on")
	chart   = flag.String("chart", "", "write the main results to this SVG `file`")
	profile = flag.String("profile", "", "write CPU profiles of mongocdc to this `folder`")
)

var sections = []struct {
	name string
	run  func(*rig)
}{
	{"main", compareMain},
	{"latency", compareLatency},
	{"width", compareWidth},
	{"form", measureForms},
	{"snapshots", measureSnapshots},
	{"scale", measureScale},
	{"delivery", measureDelivery},
	{"waits", measureWaits},
}

func main() {
	flag.Parse()
	testbed.Patience = 90 * time.Second
	testbed.Program(func(t testbed.T) {
		wanted, err := regexp.Compile(*only)
		testbed.Check(t, err)
		r := newRig(t)
		for _, section := range sections {
			r.wants = func(name string) bool { return wanted.MatchString(section.name + "/" + name) }
			section.run(r)
		}
	})
}
