package demo

import "time"

// scriptEvent is something that happens to the cluster a while after a condition first holds.
type scriptEvent struct {
	when  func() bool // always, if nil
	after time.Duration
	do    func()
}

// script runs its events in order.
type script struct {
	events []scriptEvent
	loops  bool
	next   int
	at     time.Time // when the next scriptEvent is due; zero until its condition holds
}

func (c *Cluster) repeat(events []scriptEvent) {
	c.scripts = append(c.scripts, &script{events: events, loops: true})
}

func (c *Cluster) runScript(s *script) {
	for s.next < len(s.events) {
		event := s.events[s.next]
		if s.at.IsZero() {
			if event.when != nil && !event.when() {
				return
			}
			s.at = c.now().Add(event.after)
		}
		if !c.reached(s.at) {
			return
		}
		event.do()
		s.next, s.at = s.next+1, time.Time{}
		if s.loops && s.next == len(s.events) {
			s.next = 0
			c.reached(c.now().Add(time.Second)) // let the controllers react before the script starts again
			return
		}
	}
}
