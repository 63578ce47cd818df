package control

import (
	"fmt"
	"slices"
	"time"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/store"
)

// facts are all that a status is made from.
type facts struct {
	listener store.Listener
	cursor   cursor.Cursor
	catalog  store.Catalog
	// members are the live ones, and reports are by member key.
	members []store.Member
	reports map[string][]store.Report
	now     time.Time
}

// crew is the replicas of one service, as they stand to one listener.
type crew struct {
	service store.Service
	// alive counts the replicas. ids and reports are of those at work on the listener as it now is.
	alive   int
	ids     []string
	reports []store.Report
}

func (f facts) crew(service store.Service) crew {
	c, key := crew{service: service, ids: []string{}}, f.listener.Key()
	era := cursor.Era{Epoch: f.cursor.Epoch, Generation: f.listener.Generation}
	// A replica that has given the listener up to others is no trouble of the listener's.
	covered := slices.ContainsFunc(f.members, func(m store.Member) bool { return m.Service == service && !slices.Contains(m.Declines, key) })
	for _, member := range f.members {
		if member.Service != service || covered && slices.Contains(member.Declines, key) {
			continue
		}
		c.alive++
		for _, report := range f.reports[member.Key()] {
			if report.Listener == key && report.Era == era {
				c.ids, c.reports = append(c.ids, member.ID), append(c.reports, report)
			}
		}
	}
	return c
}

// working reports whether the service has taken up all of the listener.
func (c crew) working() bool {
	var covered cursor.Positions
	for _, report := range c.reports {
		if report.Working && c.service != store.Reader {
			return true
		} else if report.Working {
			covered = covered.Advance(report.Slots, "covered")
		}
	}
	return len(covered) == 1 && covered[0].Slots == cursor.AllSlots
}

// assess is a pure function from stored facts to a status.
func assess(f facts) Status {
	l := f.listener
	s := Status{Name: l.Spec.Name, Description: l.Spec.Description, Instance: l.Instance, Readers: []Reader{}, Snapshots: []Snapshot{}}
	config, err := l.Compile()
	if err != nil {
		s.State, s.Reason = Failed, err.Error()
		return s
	} else if l.Phase != store.Live {
		s.State, s.Reason = Starting, unfinished(l)
		return s
	}
	f.cursor.Align(l.Generation, l.Backfill)
	s.Captures, s.CursorTime, s.LastSnapshot = config.Selection.String(), f.cursor.Oldest().Time(), f.cursor.Finished

	crews := map[store.Service]crew{}
	for _, service := range store.Services {
		crews[service] = f.crew(service)
		s.add(crews[service], store.CatalogOf(config, f.catalog))
	}
	for _, job := range f.cursor.Jobs {
		snapshot := Snapshot{Job: job}
		for _, report := range crews[store.EnvelopeBuilder].reports {
			if report.Snapshot.Job == job.ID {
				snapshot.Rows, snapshot.Documents = report.Snapshot.Rows, report.Snapshot.Documents
			}
		}
		s.Snapshots = append(s.Snapshots, snapshot)
	}
	s.State, s.Reason = f.state(config, crews)
	if s.State == Finished {
		s.OplogHeadroomSeconds = nil
	} else if !crews[store.Reader].working() {
		s.LagSeconds = max(int64(f.now.Sub(s.CursorTime)/time.Second), 0)
	}
	return s
}

// add takes in what one service reports.
func (s *Status) add(c crew, catalog store.Catalog) {
	stage := Stage{Service: c.service, Replicas: c.ids}
	var lag int64
	for i, report := range c.reports {
		stage.Backlog += report.Backlog
		stage.EventsPerSecond += report.Rate
		lag = max(lag, report.LagSeconds)
		s.Skipped += report.Skipped
		s.MissingImages += report.MissingImages
		if !report.Slots.Empty() {
			s.Readers = append(s.Readers, Reader{c.ids[i], within(report.Slots, catalog)})
		}
		if !report.OplogStart.IsZero() {
			s.OplogHeadroomSeconds = new(max(int64(s.CursorTime.Sub(report.OplogStart)/time.Second), 0))
		}
		if c.service == store.EnvelopeBuilder {
			s.Events, s.EventsPerSecond = report.Seq, report.Rate
		}
	}
	s.LagSeconds += lag
	s.Stages = append(s.Stages, stage)
}

func (f facts) state(config *listener.Config, crews map[store.Service]crew) (State, string) {
	trouble := func(failed bool) string {
		for _, service := range store.Services {
			for _, report := range crews[service].reports {
				if report.Problem != "" && report.Failed == failed {
					return report.Problem
				}
			}
		}
		return ""
	}
	snapshotting, streams := len(f.cursor.Jobs) > 0, config.Snapshot.Mode != listener.InitialOnly
	switch {
	case f.listener.Paused:
		return Paused, ""
	case !streams && !snapshotting && crews[store.Batcher].troubleFree() && crews[store.Courier].troubleFree():
		return Finished, ""
	case trouble(true) != "":
		return Failed, trouble(true)
	case trouble(false) != "":
		return Waiting, trouble(false)
	}

	needed := map[store.Service]bool{
		store.Reader: streams, store.Snapshotter: f.cursor.InFirstSnapshot(),
		store.EnvelopeBuilder: true, store.Batcher: true, store.Courier: config.Webhook != nil,
	}
	starting := false
	for _, service := range store.Services {
		if needed[service] && crews[service].alive == 0 {
			return Waiting, absent(service)
		}
		starting = starting || needed[service] && !crews[service].working()
	}
	switch {
	case starting:
		return Starting, ""
	case snapshotting && crews[store.Snapshotter].alive == 0:
		return Snapshotting, absent(store.Snapshotter)
	case snapshotting:
		return Snapshotting, ""
	default:
		return Streaming, ""
	}
}

func (c crew) troubleFree() bool {
	return !slices.ContainsFunc(c.reports, func(r store.Report) bool { return r.Problem != "" })
}

func absent(service store.Service) string {
	return fmt.Sprintf("no %s is running; start `mongocdc %[1]s`, or `mongocdc run`", service)
}
