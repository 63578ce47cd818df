package listener

// SnapshotsFirst reports whether a listener without a cursor begins with a snapshot.
func (m SnapshotMode) SnapshotsFirst() bool { return m != NoData }

// RecoversLostHistory reports whether a listener whose cursor fell off the oplog snapshots again by itself.
func (m SnapshotMode) RecoversLostHistory() bool { return m == WhenNeeded || m == Always }
