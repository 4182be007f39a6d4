package demo

import "time"

// clusterAge is how long before the present a cluster's history begins.
const clusterAge = 9 * 24 * time.Hour

func (c *Cluster) now() time.Time {
	if c.past.IsZero() {
		return time.Now()
	}
	return c.past
}

// reached reports whether the moment has come, and if not, asks for a reconcile pass when it does.
func (c *Cluster) reached(moment time.Time) bool {
	if !c.now().Before(moment) {
		return true
	}
	if c.due.IsZero() || moment.Before(c.due) {
		c.due = moment
	}
	return false
}

// playFor runs the controllers for d of simulated time, without waiting, so that they write the cluster's history.
func (c *Cluster) playFor(d time.Duration) {
	end := c.past.Add(d)
	for c.settle(); !c.due.IsZero() && !c.due.After(end); c.settle() {
		c.past = c.due
	}
	c.past = end
}
