package fields

import (
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// follow reports whether one of paths covers key. Otherwise it has pushed on e.paths what they name inside key's value.
func (e *Editor) follow(paths []string, key []byte, positions bool) bool {
	for _, path := range paths {
		if len(key) == 0 || key[0] != path[0] {
			continue
		}
		// The usual cases, a key that is the path or its start, are quicker to see than to compare step by step.
		if n := len(key); n <= len(path) && path[:n] == string(key) {
			if n == len(path) {
				return true
			}
			if path[n] == '.' && !positions {
				e.paths = append(e.paths, path[n+1:])
				continue
			}
		}
		m := compare(path, key, positions)
		if m.covers {
			return true
		}
		for inner := m.unnumbered; inner != "" && len(inner) >= len(m.rest); _, inner, _ = strings.Cut(inner, ".") {
			e.paths = append(e.paths, inner)
		}
	}
	return false
}

// prune writes doc with only paths, or without them.
func (e *Editor) prune(doc []byte, paths []string, positions bool) {
	e.pruneExcept(doc, paths, positions, "")
}

// pruneExcept is prune, but leaves the member called spared, if any, as it is.
func (e *Editor) pruneExcept(doc []byte, paths []string, positions bool, spared string) {
	start, frame := e.open(), len(e.paths)
	members := e.members(doc)
	untouched := members // runs from the first element not yet written to the end
	for el := new(element); e.next(&members, el); e.paths = e.paths[:frame] {
		covered := e.follow(paths, el.key(), positions)
		enter := !covered && len(e.paths) > frame && el.nests()
		if !enter && covered == e.keep || spared != "" && spared == string(el.key()) {
			continue
		}
		e.write(untouched[:len(untouched)-len(members)-len(el.raw)])
		untouched = members
		if enter {
			e.header(el)
			e.pruneValue(el, e.paths[frame:])
		}
	}
	e.write(untouched)
	e.close(start)
}

func (e *Editor) pruneValue(el *element, paths []string) {
	if el.kind() == bson.TypeArray {
		e.pruneArray(el.value(), paths)
	} else {
		e.prune(el.value(), paths, false)
	}
}

// pruneArray applies paths to each element. A path may also name a position; an excluded one becomes null, so that
// the positions in later updates still hold.
func (e *Editor) pruneArray(array []byte, paths []string) {
	start, frame := e.open(), len(e.paths)
	members, position := e.members(array), 0
	for el := new(element); e.next(&members, el); e.paths = e.paths[:frame] {
		covered := e.follow(paths, el.key(), false)
		switch {
		case !covered && el.nests():
			inner := paths
			if len(e.paths) > frame {
				e.paths = append(e.paths, paths...)
				inner = e.paths[frame:]
			}
			e.item(el.kind(), position)
			e.pruneValue(el, inner)
		case covered == e.keep:
			e.item(el.kind(), position)
			e.write(el.value())
		case covered:
			e.item(bson.TypeNull, position)
		default:
			continue
		}
		position++
	}
	e.close(start)
}

// pruneDelta writes an updateDescription without paths. Its documents (updatedFields, disambiguatedPaths) are keyed
// by path, and its arrays (removedFields, truncatedArrays) list paths.
func (e *Editor) pruneDelta(delta []byte, paths []string) {
	start, members := e.open(), e.members(delta)
	for el := new(element); e.next(&members, el); {
		e.header(el)
		switch el.kind() {
		case bson.TypeEmbeddedDocument:
			e.prune(el.value(), paths, true)
		case bson.TypeArray:
			e.pruneList(el.value(), paths)
		default:
			e.write(el.value())
		}
	}
	e.close(start)
}

// pruneList keeps the removal or truncation of a field above an excluded path, since a copy must still apply it.
func (e *Editor) pruneList(list []byte, paths []string) {
	start, frame := e.open(), len(e.paths)
	members, position := e.members(list), 0
	for el := new(element); e.next(&members, el); e.paths = e.paths[:frame] {
		if !e.follow(paths, listedPath(el), true) {
			e.item(el.kind(), position)
			e.write(el.value())
			position++
		}
	}
	e.close(start)
}
