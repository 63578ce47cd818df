package listener

// The limits of a listener file.
const (
	// MaxFileSize is the most bytes that Parse reads.
	MaxFileSize = 4 << 20
	// MaxStoredSize is the most bytes of one listener's JSON.
	MaxStoredSize = 512 << 10
	// MaxNameLength is the longest name of a listener, connection or subscriber.
	MaxNameLength = 64

	maxDepth = 100
	// maxValues and maxExpandedSize count what an alias stands for each time that it is used.
	maxValues       = 1_000_000
	maxExpandedSize = 16 << 20
	maxListeners    = 1000
	maxEntries      = 10_000
	maxSubscribers  = 100
	maxPageSize     = 1_000_000
	maxURILength    = 8 << 10
	maxPropertyName = 400
	// maxPatternBytes is for a whole file, as patterns take longer to check than anything else.
	maxPatternBytes = 1 << 20
	maxProblems     = 100
)
