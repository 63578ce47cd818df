package cursor

import "strings"

// MongoDB 6.0 and later versions give one change different tokens, and a cursor has to outlive an upgrade. After the
// cluster time, a token has its version, the change's place in its oplog entry, the collection's UUID, and an identifier.
// That is the document key in version 1, and {operationType, documentKey} in version 2.
const (
	version1, version2 = "2B02", "2B04"
	versionEnd         = timeEnd + len(version1)

	uuidStart       = "6E5A1004"
	uuidLength      = 32
	identifierStart = "463C6F7065726174696F6E5479706500" // {operationType:
	documentKeyName = "46646F63756D656E744B657900"
	tokenEnd        = "04"
)

// unversioned gives all tokens one version, so that they sort by what follows it.
func unversioned[T ~string | ~[]byte](data T) T {
	if len(data) < versionEnd || string(data[timeEnd:versionEnd]) != version1 {
		return data
	}
	same := append(make([]byte, 0, len(data)), data...)
	copy(same[timeEnd:], version2)
	return T(same)
}

// acrossVersions compares tokens that differ only in their identifiers, when those are of different versions and so
// have no order. It says whether they are of one change; if not, two shards made them at the same cluster time.
func (t Token) acrossVersions(change []byte) (same, applies bool) {
	if min(len(t), len(change)) < versionEnd || string(change[:versionEnd]) != string(t[:versionEnd]) {
		return false, false
	}
	at := strings.Index(string(t[versionEnd:]), uuidStart)
	head := versionEnd + at + len(uuidStart) + uuidLength
	if at < 0 || min(len(t), len(change)) < head || string(change[:head]) != string(t[:head]) {
		return false, false
	}
	older, newer := string(t[head:]), string(change[head:])
	if strings.HasPrefix(older, identifierStart) {
		older, newer = newer, older
	}
	if strings.HasPrefix(older, identifierStart) || !strings.HasPrefix(newer, identifierStart) {
		return false, false
	}
	_, key, _ := strings.Cut(newer, documentKeyName)
	older = strings.TrimSuffix(older, tokenEnd)
	return strings.HasPrefix(key, older) || key != "" && strings.HasPrefix(older, key), true // a long one is clipped
}
