package namespace

// maxInterned bounds an Interner under a stream of ever new names, such as temporary collections.
const maxInterned = 1 << 16

// Interner turns bytes into names without allocating for a name that it has seen. The zero value is ready.
type Interner struct {
	last  Name
	known map[string]Name
}

// Name returns the name spelled by text.
func (in *Interner) Name(text []byte) Name {
	if string(text) == string(in.last) {
		return in.last
	}
	name, ok := in.known[string(text)]
	if !ok {
		if in.known == nil || len(in.known) >= maxInterned {
			in.known = map[string]Name{}
		}
		name = Name(text)
		in.known[string(name)] = name
	}
	in.last = name
	return name
}
