// Package simulation runs mongocdc's decisions without servers, over thousands of seeded interleavings.
//
// The product's own code does the deciding: each service's dealing, the cursor, what an edit backfills, the
// envelope-builder's machine with its JSON and its stored checkpoint, and the batcher's pager. The I/O around those is
// rewritten here, step for step, against models of MongoDB, the streams and the buckets. So a change to the order of
// a service's reads and writes belongs here too.
//
// A run has writes, renames and drops, edits, backfills, resets and lost history. Meanwhile replicas crash between any
// two steps, freeze and wake, and act on old views, and their writes are lost, unanswered or late. Then the faults
// stop, the work must come to an end, and a subscriber checks the pages against the oplog and the collections.
//
//	go test ./test/simulation -seeds 1000000   # a longer run
//	go test ./test/simulation -seed 42 -v      # one seed, with each step that it takes
package simulation
