package demo

import "time"

// cue is something that happens to the cluster a while after a condition first holds.
type cue struct {
	when  func() bool // always, if nil
	after time.Duration
	do    func()
}

// script performs its cues in order.
type script struct {
	cues  []cue
	loops bool
	next  int
	at    time.Time // when the next cue is due; zero until its condition holds
}

func (c *Cluster) repeat(cues ...cue) {
	c.scripts = append(c.scripts, &script{cues: cues, loops: true})
}

func (c *Cluster) playOnce(cues ...cue) { c.scripts = append(c.scripts, &script{cues: cues}) }

func (c *Cluster) perform(s *script) {
	for s.next < len(s.cues) {
		cue := s.cues[s.next]
		if s.at.IsZero() {
			if cue.when != nil && !cue.when() {
				return
			}
			s.at = c.now().Add(cue.after)
		}
		if !c.reached(s.at) {
			return
		}
		cue.do()
		if s.next, s.at = s.next+1, (time.Time{}); s.loops && s.next == len(s.cues) {
			s.next = 0
			c.reached(c.now().Add(time.Second)) // the first cue must see what the controllers make of the last
			return
		}
	}
}
