package bus

import (
	"fmt"

	"github.com/mongocdc/mongocdc/shared/cursor"
)

// Pipe names the streams of one listener. Internal names carry the instance, so that a frozen replica that wakes
// cannot touch a later listener of the same name.
type Pipe struct {
	Listener, Instance string
}

// Stage is one of a listener's internal streams.
type Stage string

// The internal streams.
const (
	// Changes goes from readers to the envelope-builder.
	Changes Stage = "CHANGES"
	// Rows goes from snapshotters to the envelope-builder.
	Rows Stage = "ROWS"
	// Events goes from the envelope-builder to the batcher.
	Events Stage = "EVENTS"
)

// Stages lists the internal streams.
var Stages = []Stage{Changes, Rows, Events}

// Stream is the name of an internal stream.
func (p Pipe) Stream(stage Stage) string {
	return fmt.Sprintf("MONGOCDC_%s_%s_%s", stage, p.Listener, p.Instance)
}

// Records is the Object Store bucket for what is too large for a page.
func (p Pipe) Records() string { return fmt.Sprintf("MONGOCDC_RECORDS_%s_%s", p.Listener, p.Instance) }

func (p Pipe) recordsStream() string { return "OBJ_" + p.Records() }

func (p Pipe) subject(stage Stage, topic Topic) string {
	return fmt.Sprintf("mongocdc.internal.%s.%s.%s", p.Instance, stage, topic)
}

// Topic is a subject within an internal stream.
type Topic string

// Frames is the only topic of CHANGES and EVENTS.
const Frames Topic = "frames"

// PlanTopic holds a job's plan in ROWS.
func PlanTopic(job cursor.JobID) Topic { return Topic(fmt.Sprintf("%d.plan", job)) }

// RangeTopic holds the frames of one range in ROWS.
func RangeTopic(job cursor.JobID, index int) Topic { return Topic(fmt.Sprintf("%d.%d", job, index)) }

// JobTopics matches everything of a job in ROWS.
func JobTopics(job cursor.JobID) Topic { return Topic(fmt.Sprintf("%d.*", job)) }

// AllTopics matches a whole stream.
const AllTopics Topic = ">"
