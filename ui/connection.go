package ui

import (
	"context"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/model"
)

// Connection is the console's access to one context and namespace, or to a file.
type Connection struct {
	// Context names the kubeconfig context, or the file.
	Context string
	// Namespace is empty for all namespaces.
	Namespace string
	// ReadOnly says why writes are off, and is empty when they are on.
	ReadOnly string

	Feed    Feed
	Archive Archive
	// The rest are nil for a file.
	Operator  Operator
	Inspector Inspector
	Switcher  Switcher
	Tracer    Tracer
	// Members has a connection for each cluster, if there are several. Feed and Archive then cover them all.
	Members []Connection
	// Close stops the watches. The console calls it when it switches, and when it ends.
	Close func()
}

// Switcher connects to another context or namespace. It never runs on the goroutine
// that draws.
type Switcher interface {
	Contexts(ctx context.Context) ([]string, error)
	Namespaces(ctx context.Context) ([]string, error)
	// ToContext and ToNamespace start watching, and do not wait for the cluster to
	// answer. An empty namespace means all of them, and several contexts are joined by commas.
	ToContext(ctx context.Context, name string) (Connection, error)
	ToNamespace(ctx context.Context, name string) (Connection, error)
}

func (c Connection) close() {
	if c.Close != nil {
		c.Close()
	}
}

// switchMsg asks for another context or namespace.
type switchMsg struct {
	connect func(ctx context.Context, name string) (Connection, error)
	name    string
}

func (msg switchMsg) update(a *app) tea.Cmd {
	a.closeModal()
	a.switchRequests++
	ctx, request := a.ctx, a.switchRequests
	return func() tea.Msg {
		connection, err := msg.connect(ctx, msg.name)
		return connectedMsg{request, connection, err}
	}
}

// connectedMsg is the result of a [switchMsg].
type connectedMsg struct {
	request    int
	connection Connection
	err        error
}

func (msg connectedMsg) update(a *app) tea.Cmd {
	switch {
	case msg.request != a.switchRequests:
		// A later request replaces this one.
	case msg.err != nil:
		a.warning = "Cannot switch: " + msg.err.Error()
	case a.task != nil:
		a.warning = "Cannot switch while an action runs"
	default:
		return a.switchTo(msg.connection)
	}
	msg.connection.close()
	return nil
}

// switchTo discards everything from the old connection: its snapshot, screens, plan
// and reads in progress.
func (a *app) switchTo(connection Connection) tea.Cmd {
	a.closeModal()
	for _, s := range a.screens {
		stopLoading(s)
	}
	a.disconnect()
	a.state.options.Connection = connection
	a.state.snapshot, a.state.lastMigration = &model.Snapshot{}, Migration{}
	a.screens, a.alerter = []screen{newFleet()}, alerter{}
	a.switches++
	return a.awaitSnapshot(nil)
}

func (a *app) disconnect() {
	a.watch.stop()
	a.state.options.close()
}
