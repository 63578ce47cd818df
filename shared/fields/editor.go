package fields

import (
	"encoding/binary"
	"errors"
	"strconv"

	"go.mongodb.org/mongo-driver/v2/bson"
)

var errMalformed = errors.New("malformed BSON")

// Projection says which paths of a document are kept.
type Projection struct {
	// include is empty to keep everything that exclude leaves.
	include, exclude []string
}

// Editor makes edited copies of documents in buffers that it reuses, so a result is valid until the Editor's next
// call. A document with nothing to edit is returned as it is. The zero Editor is ready for one goroutine to use.
type Editor struct {
	// Each pass writes to out, and may read the previous pass's result from last.
	out, last []byte
	// paths and taken are stacks, with one frame for each document that is open.
	paths []string
	taken [][]byte
	// keep is whether the current pass keeps its paths, instead of dropping them.
	keep bool
	err  error
}

// Document projects a whole document, which may be nil.
func (e *Editor) Document(doc bson.Raw, p Projection) (bson.Raw, error) {
	return e.project(doc, p, false)
}

// UpdatedFields projects the updatedFields of an update, whose keys are paths with array positions in them.
func (e *Editor) UpdatedFields(doc bson.Raw, p Projection) (bson.Raw, error) {
	return e.project(doc, p, true)
}

func (e *Editor) project(doc bson.Raw, p Projection, positions bool) (bson.Raw, error) {
	e.err = nil
	if doc != nil && len(p.include) > 0 {
		e.begin(true)
		e.prune(doc, p.include, positions)
		doc = e.out
	}
	if doc != nil && len(p.exclude) > 0 {
		e.begin(false)
		e.prune(doc, p.exclude, positions)
		doc = e.out
	}
	return doc, e.err
}

// Delta takes what p excludes out of every part of MongoDB's updateDescription, which may be nil.
func (e *Editor) Delta(delta bson.Raw, p Projection) (bson.Raw, error) {
	e.err = nil
	if delta == nil || len(p.exclude) == 0 {
		return delta, nil
	}
	e.begin(false)
	e.pruneDelta(delta, p.exclude)
	return e.out, e.err
}

// Key takes the shard key fields that p excludes out of a documentKey. The _id always stays whole.
func (e *Editor) Key(key bson.Raw, p Projection) (bson.Raw, error) {
	e.err = nil
	if len(p.exclude) == 0 || !HasShardKey(key) {
		return key, nil
	}
	e.begin(false)
	e.pruneExcept(key, p.exclude, false, "_id")
	return e.out, e.err
}

func (e *Editor) begin(keep bool) {
	e.out, e.last, e.keep = e.last[:0], e.out, keep
}

// members returns the elements of a document or an array, for next to read.
func (e *Editor) members(doc []byte) []byte {
	if len(doc) < minDocument {
		e.err = errMalformed
		return nil
	}
	return doc[4 : len(doc)-1]
}

// next moves the first element of members into el. It reports false at the end, and on malformed input.
func (e *Editor) next(members *[]byte, el *element) bool {
	if len(*members) == 0 {
		return false
	}
	if !el.read(*members) {
		e.err = errMalformed
		return false
	}
	*members = (*members)[len(el.raw):]
	return true
}

// open starts a document or an array, and returns its place for close.
func (e *Editor) open() int {
	e.out = append(e.out, 0, 0, 0, 0)
	return len(e.out) - 4
}

func (e *Editor) close(start int) {
	e.out = append(e.out, 0)
	binary.LittleEndian.PutUint32(e.out[start:], uint32(len(e.out)-start))
}

func (e *Editor) write(b []byte) { e.out = append(e.out, b...) }

// header writes an element without its value.
func (e *Editor) header(el *element) { e.write(el.raw[:el.valueAt]) }

// item writes the header of an array's element.
func (e *Editor) item(kind bson.Type, position int) {
	e.out = append(strconv.AppendInt(append(e.out, byte(kind)), int64(position), 10), 0)
}

// listedPath returns the path that an element of removedFields or truncatedArrays names.
func listedPath(el *element) []byte {
	value := bson.RawValue{Type: el.kind(), Value: el.value()}
	if doc, ok := value.DocumentOK(); ok {
		value = Lookup(doc, "field")
	}
	if value.Type != bson.TypeString || len(value.Value) < 5 {
		return nil
	}
	return value.Value[4 : len(value.Value)-1]
}
