package demo

import (
	"fmt"
	"time"
)

// product is a Rollout in the story, and the version that it last shipped.
type product struct {
	Rollout
	major, minor int
}

func (p *product) image() string {
	return fmt.Sprintf("%s%s/%s:%d.%d.0", registry, p.Namespace, p.Name, p.major, p.minor)
}

func (c *Cluster) addProduct(name string, major, minor int, spec Rollout) *product {
	p := &product{spec, major, minor}
	p.Namespace, p.Name = "web", name
	p.Image = p.image()
	c.addRollout(p.Rollout)
	return p
}

func (c *Cluster) shipProduct(p *product) {
	p.minor++
	c.setRolloutImage(p.Namespace, p.Name, p.image())
}

// shipProductAgain brings a new version a while after the last one was promoted or aborted.
func (c *Cluster) shipProductAgain(p *product, after time.Duration) []cue {
	ended := func() bool {
		status := c.rolloutStatus(p.Namespace, p.Name)
		return status.Abort || status.StableRS == status.CurrentPodHash
	}
	return []cue{
		{ended, after, func() { c.shipProduct(p) }},
		{func() bool { return !ended() }, 0, func() {}},
	}
}
