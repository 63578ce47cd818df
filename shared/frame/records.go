package frame

import "encoding/binary"

func appendField[T ~string | ~[]byte](dst []byte, field T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(field))), field...)
}

// decoder takes fields off the front of a frame's records. After a failure it yields zeros.
type decoder struct {
	rest    []byte
	damaged bool
}

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.rest)
	if size <= 0 {
		d.rest, d.damaged = nil, true
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

// take returns the next n bytes, and nil for none.
func (d *decoder) take(n uint64) []byte {
	if n > uint64(len(d.rest)) {
		d.rest, d.damaged = nil, true
	}
	if n == 0 || d.damaged {
		return nil
	}
	taken := d.rest[:n:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *decoder) field() []byte { return d.take(d.number()) }

// Err reports whether the records ended cleanly.
func (d *decoder) Err() error {
	if d.damaged {
		return ErrDamaged
	}
	return nil
}
