package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// table gathers rows, and prints them as Markdown.
type table struct {
	title   string
	columns []string
	rows    [][]string
}

func newTable(title string, columns ...string) *table { return &table{title: title, columns: columns} }

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

func (t *table) print() {
	if len(t.rows) == 0 {
		return
	}
	fmt.Printf("\n### %s\n\n| %s |\n|%s\n", t.title, strings.Join(t.columns, " | "), strings.Repeat("---|", len(t.columns)))
	for _, row := range t.rows {
		fmt.Printf("| %s |\n", strings.Join(row, " | "))
	}
}

// rateCell is the median rate, and half the distance between the slowest and the fastest run.
func (all samples) rateCell() string {
	rates := all.sorted(rateOf)
	if len(rates) == 0 {
		return ""
	}
	return fmt.Sprintf("%s ±%.0f%%", rounded(all.rate()), 50*(rates[len(rates)-1]-rates[0])/all.rate())
}

// rounded keeps three digits.
func rounded(n float64) string {
	unit := 1.0
	for n/unit >= 1000 {
		unit *= 10
	}
	return humanize.Comma(int64(n/unit+0.5) * int64(unit))
}

// cpuCell is microseconds for each event.
func (all samples) cpuCell(role string) string {
	return cell("%.1f", all.median(func(s sample) float64 { return s.usage(role).CPU.Seconds() * 1e6 / float64(s.events) }))
}

// memoryCell is the highest peak of any run, in MB.
func (all samples) memoryCell(role string) string {
	return cell("%.0f", quantile(all.sorted(func(s sample) float64 { return float64(s.usage(role).PeakRSS) / 1e6 }), 0.999))
}

func ratio(a, b float64) string {
	if b == 0 {
		return ""
	}
	return cell("%.2fx", a/b)
}

func cell(format string, figure float64) string {
	if figure == 0 {
		return ""
	}
	return fmt.Sprintf(format, figure)
}

// rangeCell is the median of some runs, with the least and the greatest.
func rangeCell(figures []float64) string {
	slices.Sort(figures)
	return fmt.Sprintf("%.1f (%.1f to %.1f)", quantile(figures, 0.5), figures[0], figures[len(figures)-1])
}
