package template

import (
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/extjson"
)

const (
	// maxWork bounds the time and memory of one rendering, in bytes that helpers read and write.
	// It leaves room to serialize and hash the largest document.
	maxWork = 64 << 20
	// stepWork is the work that a helper call or a turn of a loop counts for by itself.
	stepWork = 256
	// maxIdleScratch is the most memory that a run keeps between renderings.
	maxIdleScratch = 64 << 10
)

var (
	errTooLong     = fmt.Errorf("the result is longer than %d bytes; use shorter fields, substring or hash", MaxOutput)
	errTooMuchWork = fmt.Errorf("rendering takes more than %d MiB of text or %d steps; use smaller fields or fewer loops",
		maxWork>>20, maxWork/stepWork)
)

type (
	// A statement appends its output to dst.
	statement func(r *run, dst []byte) []byte
	// An expression gives a value, which stays valid until the run ends.
	expression func(r *run) bson.RawValue
)

// A run is the state of one rendering. The first failure stays in err, and stops what follows.
type run struct {
	scope     Scope
	outputEnd int
	work      int
	err       error

	frames    []frame         // one for each enclosing #each or #with
	arguments []bson.RawValue // a stack, for the calls in progress
	texts     [][]byte        // the arguments of the text helper that is running
	scratch   []byte          // the results of helpers; only ever appended to
}

// A frame is what a block is looking at.
type frame struct {
	value, key bson.RawValue
	index      int
	last       bool
}

func (r *run) reset() {
	if cap(r.scratch) > maxIdleScratch {
		r.scratch = nil
	}
	r.scope, r.work, r.err, r.scratch = nil, 0, nil, r.scratch[:0]
}

func (r *run) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// spend counts work, and tells whether the run may go on.
func (r *run) spend(work int) bool {
	if r.work += work; r.work > maxWork {
		r.fail(errTooMuchWork)
	}
	return r.err == nil
}

// keep takes over the scratch buffer that a helper appended to, and returns what it added.
func (r *run) keep(extended []byte) bson.RawValue {
	added := extended[len(r.scratch):]
	r.scratch = extended
	r.spend(len(added))
	return textValue(added)
}

// text returns v as it would be written. It may append to the scratch buffer.
func (r *run) text(v bson.RawValue) []byte {
	if text, ok := asText(v); ok {
		return text
	}
	return r.keep(r.appendText(r.scratch, v)).Value
}

func (r *run) appendText(dst []byte, v bson.RawValue) []byte {
	if text, ok := asText(v); ok {
		return append(dst, text...)
	}
	dst, err := extjson.AppendText(dst, v)
	r.fail(err)
	return dst
}
