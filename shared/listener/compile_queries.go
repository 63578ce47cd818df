package listener

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/mongocdc/mongocdc/shared/pipeline"
	"github.com/mongocdc/mongocdc/shared/shell"
)

func (c *compiler) pipeline() {
	key, text := "pipeline", c.Pipeline
	if property := c.text("cursor.pipeline"); property != "" {
		if key = propertyKey("cursor.pipeline"); text != "" {
			c.refuse(key, &fault{"pipeline is set too", fixKeepOne})
			return
		}
		text = property
	}
	var err error
	if c.Stages, err = pipeline.Parse(text); err != nil {
		c.refuseQuery(key, err)
		return
	}
	c.findings(key, c.Stages.Check(pipeline.Capture{After: c.Capture.After, Before: c.Capture.Before}))
}

func (c *compiler) where() {
	if c.Where == "" {
		return
	}
	if c.Filter = c.filter("where", c.Where); c.Filter == nil {
		return
	}
	if !c.Capture.After && !c.Capture.SkipUpdates {
		c.refuse("where", faultf("choose a capture.mode with update_full", "capture.mode %s gives an update no document to test", c.text("capture.mode")))
	}
	if c.Capture.SkipUpdates || c.Capture.SkipDeletes {
		c.note("where", &fault{"with updates or deletes skipped, a filtered copy keeps documents that no longer belong in it", "remove u and d from skipped.operations"})
	}
}

// filter returns a find filter, or nil if it is empty or refused.
func (c *compiler) filter(key, text string) []byte {
	filter, err := shell.ParseDocument(text)
	if err != nil {
		c.refuseQuery(key, err)
		return nil
	}
	c.findings(key, pipeline.CheckFilter(filter))
	if _, err := filter.IndexErr(0); err != nil {
		return nil
	}
	return filter
}

func (c *compiler) findings(key string, findings []pipeline.Finding) {
	for _, finding := range findings {
		f, report := &fault{finding.Message, finding.Fix}, c.note
		if finding.Stage > 0 {
			f.message = fmt.Sprintf("stage %d: %s", finding.Stage, f.message)
		}
		if finding.Refused {
			report = c.refuse
		}
		report(key, f, stageLine+strconv.Itoa(finding.Stage-1))
	}
}

// refuseQuery reports a syntax error, on its very line where the query's lines are the file's.
func (c *compiler) refuseQuery(key string, err error) {
	problem := c.problem(key, shellFault(err), nil)
	if syntax, ok := errors.AsType[*shell.Error](err); ok {
		if first := c.reader.lines[joinKey(key, firstLine)]; first > 0 {
			problem.Line = first + syntax.Line - 1
		} else {
			problem.Message += fmt.Sprintf(" (at %d:%d of the text)", syntax.Line, syntax.Column)
		}
	}
	c.reader.problems.add(problem)
}

func shellFault(err error) *fault {
	if syntax, ok := errors.AsType[*shell.Error](err); ok {
		return &fault{syntax.Message, syntax.Fix}
	}
	return &fault{err.Error(), "write it as in mongosh"}
}
