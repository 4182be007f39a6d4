package ui

import (
	"errors"
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/model"
)

// Archive saves what the console has seen to new files, and returns their names.
// It uses the disk, so it never runs on the goroutine that draws.
type Archive interface {
	// SaveRecording saves the last minutes as a recording.
	SaveRecording() (path string, err error)
	// SaveTimeline saves a release's timeline as Markdown.
	SaveTimeline(release model.ID) (path string, err error)
	// SaveManifest saves a manifest that was generated for a Deployment.
	SaveManifest(deployment model.Ref, manifest []byte) (path string, err error)
	// SaveDiff saves what a plan asks a person to commit.
	SaveDiff(lines []string) (path string, err error)
}

// diffKey is there because long lines wrap in a dialog, and so cannot be copied from it.
func diffKey(diff []string) binding {
	return binding{
		Binding: keys("w"), hint: when(len(diff) > 0, "save diff"), doc: "Save the diff that is shown to a file in the current directory",
		blocked: func(state) string { return when(len(diff) == 0, "No diff is shown") },
		run: func(s state) message {
			return saveMsg{"the diff", func() (string, error) { return s.options.Archive.SaveDiff(diff) }}
		},
	}
}

func recordKey() binding {
	return binding{
		Binding: keys("w"), doc: "Save recent history as a recording in the current directory",
		blocked: func(s state) string {
			return when(s.fromFile(), "Only a live cluster can be recorded, and this is a file")
		},
		run: func(s state) message { return saveMsg{"the recording", s.options.Archive.SaveRecording} },
	}
}

func timelineKey(target func(state) *model.Release) binding {
	return binding{
		Binding: keys("t"), hint: "timeline", doc: "Save the timeline as a Markdown file in the current directory",
		blocked: func(s state) string { return whyNoRelease(target(s)) },
		run: func(s state) message {
			id := target(s).ID()
			return saveMsg{"the timeline", func() (string, error) { return s.options.Archive.SaveTimeline(id) }}
		},
	}
}

// saveMsg writes a file in the background.
type saveMsg struct {
	what string
	save func() (path string, err error)
}

func (msg saveMsg) update(a *app) tea.Cmd {
	a.notice = "Saving " + msg.what + "…"
	a.saving++
	return func() tea.Msg {
		path, err := msg.save()
		return savedMsg{msg.what, path, err}
	}
}

type savedMsg struct {
	what, path string
	err        error
}

func (msg savedMsg) update(a *app) tea.Cmd {
	a.saving--
	a.notice = when(msg.err == nil, "Saved "+msg.what+" to "+msg.path)
	if msg.err != nil {
		a.warning = "Could not save " + msg.what + ": " + msg.err.Error()
	}
	if !a.quitting {
		return nil
	}
	if msg.err != nil {
		a.err = errors.Join(a.err, fmt.Errorf("save %s: %w", msg.what, msg.err))
	}
	return quitMsg{}.update(a)
}
