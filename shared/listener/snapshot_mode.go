package listener

// SnapshotMode is `snapshot.mode`.
type SnapshotMode string

// The snapshot modes. Debezium's other spellings are mapped to these.
const (
	NoData      SnapshotMode = "no_data"
	WhenNeeded  SnapshotMode = "when_needed"
	Initial     SnapshotMode = "initial"
	InitialOnly SnapshotMode = "initial_only"
	Always      SnapshotMode = "always"
)

// Debezium's other snapshot modes.
const (
	never   SnapshotMode = "never"
	byFlags SnapshotMode = "configuration_based"
	custom  SnapshotMode = "custom"
)

// SnapshotsFirst reports whether a listener without a cursor begins with a snapshot.
func (m SnapshotMode) SnapshotsFirst() bool { return m != NoData }

// RecoversLostHistory reports whether a listener whose cursor fell off the oplog snapshots again by itself.
func (m SnapshotMode) RecoversLostHistory() bool { return m == WhenNeeded || m == Always }
