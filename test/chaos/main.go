// Chaos runs mongocdc's services as separate processes under steady writes, breaks things at random, and then audits
// what subscribers received.
//
//	go run ./test/chaos -seed 7 -faults 1000
//
// A seed fixes the faults and the writes. How they interleave is left to the machine.
package main

import (
	"flag"
	"math/rand/v2"
	"time"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func main() {
	var s settings
	flag.Uint64Var(&s.seed, "seed", 0, "fixes the faults and the writes; 0 picks one")
	flag.IntVar(&s.faults, "faults", 200, "the number of faults")
	flag.DurationVar(&s.interval, "interval", 600*time.Millisecond, "the mean time from one fault to the next")
	flag.StringVar(&s.logs, "logs", "", "a `folder` that gets each process's output, and the times of the faults")
	flag.Parse()
	if s.seed == 0 {
		s.seed = 1 + rand.Uint64N(1_000_000)
	}
	testbed.Patience = 3 * time.Minute
	testbed.Program(func(t testbed.T) {
		run(t, s)
		t.Logf("Nothing was lost, repeated or reordered.")
	})
}
