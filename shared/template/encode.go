package template

import (
	"cmp"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// appendPercentEncoded escapes all but RFC 3986's unreserved characters and those in spared.
func appendPercentEncoded(dst, text []byte, spared string) []byte {
	const digits = "0123456789ABCDEF"
	for _, c := range text {
		if unreserved[c] || strings.IndexByte(spared, c) >= 0 {
			dst = append(dst, c)
		} else {
			dst = append(dst, '%', digits[c>>4], digits[c&0xf])
		}
	}
	return dst
}

var unreserved = func() (set [256]bool) {
	for _, c := range "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~" {
		set[c] = true
	}
	return set
}()

// encodeURI is JavaScript's encodeURIComponent.
func encodeURI(dst []byte, args [][]byte) ([]byte, error) {
	return appendPercentEncoded(dst, args[0], "!'()*"), nil
}

type encoder func(dst, src []byte) []byte

var (
	encodings = map[string]encoder{"hex": hex.AppendEncode, "base64": base64.StdEncoding.AppendEncode}
	digests   = map[string]encoder{
		"md5":    func(dst, src []byte) []byte { sum := md5.Sum(src); return append(dst, sum[:]...) },
		"sha1":   func(dst, src []byte) []byte { sum := sha1.Sum(src); return append(dst, sum[:]...) },
		"sha256": func(dst, src []byte) []byte { sum := sha256.Sum256(src); return append(dst, sum[:]...) },
		"sha512": func(dst, src []byte) []byte { sum := sha512.Sum512(src); return append(dst, sum[:]...) },
	}
)

// pick returns the option with the given name, whatever its letter case.
func pick[T any](options map[string]T, name string) (T, error) {
	option, ok := options[strings.ToLower(name)]
	if !ok {
		return option, fmt.Errorf("%q is not one of %s", name, strings.Join(slices.Sorted(maps.Keys(options)), ", "))
	}
	return option, nil
}

func bindBase64Encode(literals []string) (function, error) {
	encode, err := pick(encodings, cmp.Or(literals[1], "base64"))
	return textFunction(func(dst []byte, args [][]byte) ([]byte, error) {
		return encode(dst, args[0]), nil
	}).on(0), err
}

func bindHash(literals []string) (function, error) {
	digest, digestErr := pick(digests, literals[0])
	encode, encodingErr := pick(encodings, literals[1])
	return textFunction(func(dst []byte, args [][]byte) ([]byte, error) {
		// The digest is put in dst and then overwritten, which spares it an allocation.
		out := digest(dst, args[2])
		digestEnd := len(out)
		out = encode(out, out[len(dst):])
		return append(out[:len(dst)], out[digestEnd:]...), nil
	}).on(2), cmp.Or(digestErr, encodingErr)
}
