package ui

import (
	"context"
	"errors"
	"testing"

	"github.com/signalbox-console/signalbox/actions"
)

type fakeSwitcher struct{}

func (fakeSwitcher) Contexts(context.Context) ([]string, error) {
	return []string{"prod-eu", "staging"}, nil
}

func (fakeSwitcher) Namespaces(context.Context) ([]string, error) {
	return nil, errors.New("forbidden")
}

func (n fakeSwitcher) ToContext(_ context.Context, name string) (Connection, error) {
	if name != "staging" {
		return Connection{}, errors.New("no such context")
	}
	return Connection{Context: name, Switcher: n, Feed: staticFeed{snapshot: synced(idle("ledger"))}}, nil
}

func (n fakeSwitcher) ToNamespace(_ context.Context, name string) (Connection, error) {
	return Connection{Context: "prod-eu", Namespace: name, Switcher: n}, nil
}

func withSwitcher(t *testing.T) *harness {
	t.Helper()
	h := start(t, fleet())
	h.state.options.Switcher = fakeSwitcher{}
	return h
}

func TestSwitchingDiscardsTheOldCluster(t *testing.T) {
	h, closed := withSwitcher(t), false
	h.state.options.Close = func() { closed = true }
	h.keys("enter", ":ctx", "enter").settle().sees("prod-eu  current").keys("j", "enter").step()
	h.sees("staging", "connecting").lacks("shop/cart")
	h.send(snapshotMsg{snapshot: fleet()}).send(snapshotMsg{err: context.Canceled}).send(startedMsg{err: errors.New("unreachable")})
	h.lacks("shop/cart")
	if h.quitting || !closed {
		t.Fatalf("quitting is %t, and closed is %t", h.quitting, closed)
	}
	h.step().sees("pay/ledger")
}

func TestAFailedSwitchChangesNothing(t *testing.T) {
	h := withSwitcher(t).keys(":ctx typo", "enter").settle().sees("no such context", "prod-eu", "shop/cart")
	h.keys(":pods", "enter").sees("There is no command pods")
}

func TestNamespacesWithReleasesNeedNoPermissionToList(t *testing.T) {
	h := withSwitcher(t).keys(":ns", "enter").settle().sees("all namespaces", "forbidden")
	h.keys("/sho", "enter").step().sees("prod-eu · shop")
	h.keys(":ns all", "enter").step().sees("prod-eu · all namespaces")
}

func TestNoSwitchingWhileAnActionRuns(t *testing.T) {
	h := withSwitcher(t).keys(":ctx staging", "enter")
	late := h.pending
	h.operator.apply = func(ctx context.Context, _ actions.Reporter) error {
		<-ctx.Done()
		return nil
	}
	h.keys("ja").settle().keys("Y:").lacks("Command")
	h.send(late()).sees("Cannot switch while an action runs", "Applying").lacks("staging")
}
