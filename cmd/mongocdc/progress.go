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

// show takes the rows so far, and the estimate of their total.
func (p *progress) show(rows, documents uint64) {
	if rows == p.rows {
		return
	}
	now, total := time.Now(), max(documents, rows+1)
	if p.rows = rows; p.began.IsZero() || rows <= p.atFirst { // a rate takes two readings
		p.began, p.atFirst, p.nextLine = now, rows, now.Add(firstLineAfter)
		return
	}
	elapsed := now.Sub(p.began)
	rate := float64(rows-p.atFirst) / elapsed.Seconds()
	line := fmt.Sprintf("%s of about %s rows, %s rows/s, about %s left",
		count(rows), count(total), count(uint64(rate)), seconds(int64(float64(total-rows)/rate)+1))
	if term.IsTerminal(int(os.Stderr.Fd())) {
		p.draw(rows, total, line)
	} else if now.After(p.nextLine) {
		fmt.Fprintln(os.Stderr, line)
		p.nextLine = now.Add(min(elapsed, maxLineInterval))
	}
}

func (p *progress) draw(rows, total uint64, line string) {
	if p.bar == nil {
		p.bar = progressbar.NewOptions64(int64(total), progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(12),
			progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false))
	}
	p.bar.ChangeMax64(int64(total))
	_ = p.bar.Set64(int64(rows)) // only a picture
	p.bar.Describe(line)
}

// clear takes the bar off the screen, until the next call of show.
func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear() // only a picture
	}
}
