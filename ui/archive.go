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
	// SaveRecording saves the recent past.
	SaveRecording() (path string, err error)
	// SaveTimeline saves a release's timeline as Markdown.
	SaveTimeline(release model.ID) (path string, err error)
	// SaveManifest saves a manifest that was generated for a Deployment.
	SaveManifest(deployment model.Ref, manifest []byte) (path string, err error)
}

type (
	saveMsg struct {
		what string
		save func() (path string, err error)
	}
	savedMsg struct {
		what, path string
		err        error
	}
)

func recordKey() binding {
	return binding{
		Binding: keys("w"), doc: "Write the recent past to a new recording in the current directory",
		blocked: func(s state) string {
			return when(s.options.Archive == nil || s.fromFile(), "This is a file already")
		},
		run: func(s state) tea.Msg { return saveMsg{"the recent past", s.options.Archive.SaveRecording} },
	}
}

func timelineKey(target func(state) *model.Release) binding {
	return binding{
		Binding: keys("t"), hint: "timeline", doc: "Write the timeline to a new Markdown file in the current directory",
		blocked: func(s state) string {
			if s.options.Archive == nil {
				return "There is nowhere to save it"
			}
			return whyNoRelease(target(s))
		},
		run: func(s state) tea.Msg {
			ref := target(s).ID()
			return saveMsg{"the timeline", func() (string, error) { return s.options.Archive.SaveTimeline(ref) }}
		},
	}
}

func (a *app) save(msg saveMsg) tea.Cmd {
	a.notice = "Saving " + msg.what + "…"
	a.saving++
	return func() tea.Msg {
		path, err := msg.save()
		return savedMsg{msg.what, path, err}
	}
}

func (a *app) saved(msg savedMsg) tea.Cmd {
	if a.notice = "Saved " + msg.what + " to " + msg.path; msg.err != nil {
		a.notice, a.status = "", "Could not save "+msg.what+": "+msg.err.Error()
	}
	if a.saving--; a.quitting {
		if msg.err != nil {
			a.err = errors.Join(a.err, fmt.Errorf("save %s: %w", msg.what, msg.err))
		}
		return a.quit()
	}
	return nil
}
