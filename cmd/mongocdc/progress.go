package main

import (
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// The first line comes soon, and later ones less often, so that a snapshot of hours does not flood a log.
const firstLineAfter, maxLineInterval = time.Second, time.Minute

// progress shows how far a snapshot has come, on standard error: as a bar on a terminal, and else as lines.
type progress struct {
	bar *progressbar.ProgressBar
	// began is when the first rows were seen, and atFirst their number. Time spent waiting before does not count.
	began, nextLine time.Time
	atFirst, rows   uint64
	told            string
}

// waiting gives each new reason why the snapshot is not getting on.
func (p *progress) waiting(why string) {
	if why != "" && why != p.told {
		p.clear()
		fmt.Fprintln(os.Stderr, "Waiting:", printable(why))
	}
	p.told = why
}

func (p *progress) show(rows, documents uint64) {
	if rows == 0 {
		return
	}
	p.rows = rows
	now, total := time.Now(), max(documents, rows+1) // documents is only an estimate
	if p.began.IsZero() {
		p.began, p.atFirst, p.nextLine = now, rows, now.Add(firstLineAfter)
		if term.IsTerminal(int(os.Stderr.Fd())) {
			p.bar = progressbar.NewOptions64(int64(total), progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(30),
				progressbar.OptionShowCount(), progressbar.OptionShowIts(), progressbar.OptionSetItsString("rows"))
		}
	}
	if p.bar != nil {
		p.bar.ChangeMax64(int64(total))
		_ = p.bar.Set64(int64(rows)) // only a picture
	} else if elapsed := now.Sub(p.began); now.After(p.nextLine) && rows > p.atFirst {
		rate := float64(rows-p.atFirst) / elapsed.Seconds()
		fmt.Fprintf(os.Stderr, "%s of about %s rows, %s rows/s, about %s left\n",
			count(rows), count(total), count(uint64(rate)), seconds(int64(float64(total-rows)/rate)+1))
		p.nextLine = now.Add(min(elapsed, maxLineInterval))
	}
}

// clear takes the bar off the screen, until the next call of show.
func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear() // only a picture
	}
}
