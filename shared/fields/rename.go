package fields

import (
	"bytes"
	"encoding/binary"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// rename gives the field at path another name in the same parent. Where the parent already has that name, both
// fields stay as they are, so that neither value is lost.
type rename struct {
	path, name string
	// target is path with name as its last step.
	target string
}

// inside returns the rename as seen from a value in which rest of its path remains.
func (r rename) inside(rest string) rename {
	return rename{path: rest, name: r.name, target: r.target[len(r.path)-len(rest):]}
}

// rename writes doc with renamed members at its end, as Debezium does. The member called spared, if any, is left alone.
func (e *Editor) rename(doc []byte, r rename, positions bool, spared string) {
	start, frame := e.open(), len(e.taken)
	el, members := new(element), e.members(doc)
	for rest := members; e.next(&rest, el); {
		if m := compare(r.target, el.key(), positions); m.covers {
			e.taken = append(e.taken, el.key()[:m.start])
		}
	}
	taken := e.taken[frame:] // the parents in which the new name is in use
	slices.SortFunc(taken, bytes.Compare)
	locate := func(key []byte) match {
		m := compare(r.path, key, positions)
		_, clash := slices.BinarySearchFunc(taken, key[:m.start], bytes.Compare)
		if m.covers && clash || string(key) == spared {
			return match{}
		}
		return m
	}

	var moved []byte // runs from the first renamed member to the end
	untouched := members
	for rest := members; e.next(&rest, el); {
		m := locate(el.key())
		if !m.covers && (m.rest == "" || !el.nests()) {
			continue
		}
		at := len(untouched) - len(rest) - len(el.raw)
		e.write(untouched[:at])
		if !m.covers {
			e.header(el)
			e.renameValue(el, r.inside(m.rest))
		} else if moved == nil {
			moved = untouched[at:]
		}
		untouched = rest
	}
	e.write(untouched)

	for e.next(&moved, el) {
		if m := locate(el.key()); m.covers {
			e.out = append(e.out, byte(el.kind()))
			e.writeRenamed(el.key(), m, r.name)
			e.write(el.value())
		}
	}
	e.taken = e.taken[:frame]
	e.close(start)
}

// writeRenamed writes path, with name in place of the step that m found, and a closing zero.
func (e *Editor) writeRenamed(path []byte, m match, name string) {
	e.write(path[:m.start])
	e.out = append(e.out, name...)
	e.out = append(append(e.out, path[m.end:]...), 0)
}

func (e *Editor) renameValue(el *element, r rename) {
	switch el.kind() {
	case bson.TypeEmbeddedDocument:
		e.rename(el.value(), r, false, "")
	case bson.TypeArray:
		start, members := e.open(), e.members(el.value())
		for item := new(element); e.next(&members, item); {
			e.header(item)
			e.renameValue(item, r)
		}
		e.close(start)
	default:
		e.write(el.value())
	}
}

func (e *Editor) renameDelta(delta []byte, r rename) {
	start, members := e.open(), e.members(delta)
	for el := new(element); e.next(&members, el); {
		e.header(el)
		switch {
		case el.kind() == bson.TypeArray:
			e.renameListed(el.value(), r)
		case el.kind() != bson.TypeEmbeddedDocument:
			e.write(el.value())
		case string(el.key()) == "disambiguatedPaths":
			// An entry for a renamed path would spell the old name.
			e.prune(el.value(), []string{r.path}, true)
		default:
			e.rename(el.value(), r, true, "")
		}
	}
	e.close(start)
}

// renameListed renames the paths in removedFields, or in truncatedArrays, whose only strings are paths.
func (e *Editor) renameListed(list []byte, r rename) {
	start, members := e.open(), e.members(list)
	for el := new(element); e.next(&members, el); {
		e.header(el)
		if el.nests() {
			e.renameListed(el.value(), r)
			continue
		}
		path := listedPath(el)
		m := compare(r.path, path, true)
		if !m.covers {
			e.write(el.value())
			continue
		}
		size := len(path) - (m.end - m.start) + len(r.name) + 1
		e.out = binary.LittleEndian.AppendUint32(e.out, uint32(size))
		e.writeRenamed(path, m, r.name)
	}
	e.close(start)
}
