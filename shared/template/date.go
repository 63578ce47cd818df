package template

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
	_ "time/tzdata" // containers often have no zone files

	"go.mongodb.org/mongo-driver/v2/bson"
)

func bindDateFormat(literals []string) (function, error) {
	inputFormat, zoneName := literals[2], literals[3]
	// Some templates put the zone third.
	if _, err := loadZone(inputFormat); err == nil && zoneName == "" {
		inputFormat, zoneName = "", inputFormat
	}
	parts, formatErr := compileMomentFormat(literals[0])
	reader, inputErr := newDateReader(inputFormat)
	zone, zoneErr := loadZone(zoneName)
	return func(r *run, args []bson.RawValue) (bson.RawValue, error) {
		if text, ok := asText(args[1]); ok && len(text) == 0 {
			return missing, nil
		}
		t, err := reader.read(r, args[1])
		if err != nil {
			return missing, err
		}
		out, t := r.scratch, t.In(zone)
		for _, part := range parts {
			out = part(out, t)
		}
		return r.keep(out), nil
	}, cmp.Or(formatErr, inputErr, zoneErr)
}

func loadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local { // replicas must agree
		return nil, fmt.Errorf("%q is not a time zone such as Europe/Paris", name)
	}
	return zone, nil
}

// A dateReader reads the values that are not BSON dates. Text without an offset is in UTC.
type dateReader struct {
	layouts []string // if there are none, text holds a number
	unit    float64  // the milliseconds in a number's unit; if zero, a number is read as text
}

var isoLayouts = []string{
	time.RFC3339, time.DateOnly, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00",
	"2006-01-02T15:04", time.DateTime, "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04",
}

func newDateReader(format string) (dateReader, error) {
	switch format {
	case "":
		return dateReader{layouts: isoLayouts, unit: 1}, nil
	case "x":
		return dateReader{unit: 1}, nil
	case "X":
		return dateReader{unit: 1000}, nil
	}
	layout, err := goLayout(format)
	return dateReader{layouts: []string{layout}}, err
}

var errNotDate = errors.New("the value is not a date; if it is text other than ISO 8601, give its format as the third argument")

func (d dateReader) read(r *run, v bson.RawValue) (time.Time, error) {
	if t, ok := v.TimeOK(); ok {
		return t, nil
	}
	if seconds, _, ok := v.TimestampOK(); ok {
		return time.Unix(int64(seconds), 0), nil
	}
	if id, ok := v.ObjectIDOK(); ok {
		return id.Timestamp(), nil
	}
	if len(d.layouts) == 0 || d.unit != 0 && v.IsNumber() {
		if milliseconds := math.Round(r.number(v).float * d.unit); math.Abs(milliseconds) < 1<<53 {
			return time.UnixMilli(int64(milliseconds)), nil
		}
		return time.Time{}, errNotDate
	}
	text := strings.TrimSpace(string(r.text(v)))
	for _, layout := range d.layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, errNotDate
}
