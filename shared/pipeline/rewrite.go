package pipeline

import (
	"maps"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// Fields that exist only between the first rewritten stage and the last.
const (
	savedEvent    = "_mongocdcEvent"
	savedIdentity = "_mongocdcIdentity"
)

// ForStream returns the stages to run on change events, for a pipeline that Check does not refuse.
//
// Drops, renames and invalidations come out as they went in. Any other event that the stages let through still has
// its _id, operationType, ns, to, documentKey, clusterTime, wallTime, lsid and txnNumber, and the top-level fields
// named in carry, though perhaps in another order.
func (p Pipeline) ForStream(carry ...string) []bson.Raw {
	return rewrite(p.stages(), carry)
}

// ForRows is ForStream for snapshot rows that are presented as inserts. It leaves out the top-level conditions of each
// $match that concern only operationType and updateDescription, and returns nil when there is nothing left to run.
func (p Pipeline) ForRows(carry ...string) []bson.Raw {
	stages := p.stages()
	for i, s := range stages {
		if s.kind == matching {
			stages[i].body = documentValue(encode(rowFilter(s.body)))
		}
	}
	return rewrite(stages, carry)
}

func rowFilter(filter bson.RawValue) bson.D {
	kept := bson.D{}
	for _, f := range fieldsOf(filter) {
		if f.path != "$and" || f.branches() == nil {
			if concernsRows(f) {
				kept = append(kept, bson.E{Key: f.path, Value: f.value})
			}
		} else if branches := slices.DeleteFunc(f.mapBranches(rowFilter), func(d bson.D) bool { return len(d) == 0 }); len(branches) > 0 {
			kept = append(kept, bson.E{Key: f.path, Value: branches})
		}
	}
	return kept
}

func concernsRows(condition field) bool {
	paths := filterPaths([]field{condition})
	return len(paths) == 0 || slices.ContainsFunc(paths, func(path string) bool {
		return root(path) != operationType && root(path) != delta
	})
}

func rewrite(stages []stage, carry []string) (out []bson.Raw) {
	kept := slices.Concat(identity, carry)
	slices.Sort(kept)
	kept = slices.Compact(kept)
	saved := false
	moot := mootImages(stages)
	for i, s := range stages {
		// $set and $project cannot be made conditional, so a structural event travels inside itself from the first
		// such stage on. Filters ahead of that stage stay first, where MongoDB applies them to the oplog.
		if !saved && s.disturbsStructural() {
			saved = true
			kept = append(kept, savedEvent)
			out = append(out, encode(doc("$set", doc(savedEvent, ifStructural("$$ROOT", "$$REMOVE")))))
		}
		out = append(out, s.rewritten(kept, moot[i])...)
	}
	if saved {
		out = append(out, encode(doc("$replaceWith", ifStructural("$"+savedEvent, "$$ROOT"))))
	}
	return out
}

// mootImages gives, for each stage, the images that no later stage consults, each with the operation that never has
// it. What is computed into such an image for that operation is thrown away, so it must not fail: $size of a missing
// array would otherwise cost every delete.
func mootImages(stages []stage) []map[string]string {
	moot := make([]map[string]string, len(stages))
	images := map[string]string{afterImage: "delete", beforeImage: "insert"}
	for i, s := range slices.Backward(stages) {
		moot[i] = maps.Clone(images)
		maps.DeleteFunc(images, func(image, _ string) bool { return s.consults(image) })
	}
	return moot
}

// disturbsStructural is false for the usual exclusion, which names only fields that structural events do not have.
func (s stage) disturbsStructural() bool {
	return s.kind == setting || s.kind == including ||
		s.kind == excluding && slices.ContainsFunc(s.fields, func(f field) bool { return !slices.Contains(content, root(f.path)) })
}

func (s stage) rewritten(kept []string, moot map[string]string) []bson.Raw {
	switch s.kind {
	case matching:
		if len(fieldsOf(s.body)) == 0 {
			return nil
		}
		return stageOf("$match", doc("$or", bson.A{doc(operationType, doc("$in", structural)), guardFilter(s.body)}))
	case setting:
		return stageOf("$set", guardFields(s.fields, kept, moot))
	case excluding:
		return stageOf("$project", guardFields(s.fields, kept, moot))
	case including:
		specification := bson.D{}
		for _, name := range kept {
			specification = append(specification, bson.E{Key: name, Value: true})
		}
		return stageOf("$project", append(specification, guardFields(s.fields, kept, moot)...))
	case replacing:
		return stageOf("$replaceWith", ifStructural("$$ROOT", doc("$mergeObjects", bson.A{s.body, copyOf(kept)})))
	case redacting:
		// The expression is asked about every subdocument, ns and the resume token too, so they are put back from a
		// copy that it is not asked about.
		isCopy := doc("$eq", bson.A{"$$CURRENT", "$$ROOT." + savedIdentity})
		return slices.Concat(
			stageOf("$set", doc(savedIdentity, doc("$mergeObjects", bson.A{copyOf(kept)}))),
			stageOf("$redact", ifStructural("$$KEEP", doc("$cond", bson.A{isCopy, "$$KEEP", s.body}))),
			stageOf("$replaceWith", doc("$mergeObjects", bson.A{"$$ROOT", "$" + savedIdentity})),
			stageOf("$project", doc(savedIdentity, false)),
		)
	case splitting:
		return nil
	default:
		return []bson.Raw{s.raw}
	}
}

// guardFilter keeps each $expr from failing on a structural event: MongoDB may try the branches of $or in any order.
func guardFilter(filter bson.RawValue) bson.D {
	guarded := bson.D{}
	for _, f := range fieldsOf(filter) {
		switch {
		case f.branches() != nil:
			guarded = append(guarded, bson.E{Key: f.path, Value: f.mapBranches(guardFilter)})
		case f.path == "$expr":
			guarded = append(guarded, bson.E{Key: f.path, Value: ifStructural(true, f.value)})
		default:
			guarded = append(guarded, bson.E{Key: f.path, Value: f.value})
		}
	}
	return guarded
}

// guardFields leaves out the paths inside kept fields, and keeps operators from failing on a structural event
// or in a moot image.
func guardFields(fields []field, kept []string, moot map[string]string) (guarded bson.D) {
	for _, f := range fields {
		switch {
		case slices.Contains(kept, root(f.path)):
		case len(children(f.value)) > 0:
			spared := structural
			if operation, ok := moot[root(f.path)]; ok {
				spared = append(slices.Clone(structural), operation)
			}
			guarded = append(guarded, bson.E{Key: f.path, Value: ifOperation(spared, "$$REMOVE", f.value)})
		default:
			guarded = append(guarded, bson.E{Key: f.path, Value: f.value})
		}
	}
	return guarded
}

func (f field) mapBranches(change func(bson.RawValue) bson.D) (branches []bson.D) {
	for _, branch := range f.branches() {
		branches = append(branches, change(branch))
	}
	return branches
}

func ifStructural(then, otherwise any) bson.D { return ifOperation(structural, then, otherwise) }

func ifOperation(among []string, then, otherwise any) bson.D {
	return doc("$cond", bson.A{doc("$in", bson.A{"$$ROOT." + operationType, among}), then, otherwise})
}

// copyOf is an expression for a document with these fields of the event.
func copyOf(names []string) (expression bson.D) {
	for _, name := range names {
		expression = append(expression, bson.E{Key: name, Value: "$" + name})
	}
	return expression
}

// stageOf returns one stage, or none if it has nothing to do.
func stageOf(name string, body bson.D) []bson.Raw {
	if len(body) == 0 {
		return nil
	}
	return []bson.Raw{encode(doc(name, body))}
}

func doc(key string, value any) bson.D { return bson.D{{Key: key, Value: value}} }

func encode(document bson.D) bson.Raw {
	raw, err := bson.Marshal(document)
	if err != nil {
		panic(err) // it holds only constants, and keys and values that were BSON already
	}
	return raw
}
