package bus

// Flight lets a stage prepare its next write while one is under way. The zero value is idle.
// One goroutine owns it.
type Flight struct{ landed chan error }

// Start runs write in the background. The flight must be idle.
func (f *Flight) Start(write func() error) {
	landed := make(chan error, 1)
	f.landed = landed
	go func() { landed <- write() }()
}

// Idle reports whether no write is under way.
func (f *Flight) Idle() bool { return f.landed == nil }

// Landed yields the write's result, which must then be passed to Land. It blocks while the flight is idle.
func (f *Flight) Landed() <-chan error { return f.landed }

// Land makes the flight idle, and returns the result that it is given.
func (f *Flight) Land(result error) error {
	f.landed = nil
	return result
}

// Wait returns the result of the write under way, if any, and leaves the flight idle.
func (f *Flight) Wait() error {
	if f.Idle() {
		return nil
	}
	return f.Land(<-f.landed)
}
