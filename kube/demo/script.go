package demo

import "time"

// cue is something that happens to the cluster a while after a condition first holds.
type cue struct {
	when  func() bool // always, if nil
	after time.Duration
	do    func()
}

// script performs its cues in order, over and over.
type script struct {
	cues []cue
	next int
	at   time.Time // when the next cue is due; zero until its condition holds
}

func (c *Cluster) repeat(cues ...cue) { c.scripts = append(c.scripts, &script{cues: cues}) }

func (c *Cluster) perform(s *script) {
	cue := s.cues[s.next]
	if s.at.IsZero() {
		if cue.when != nil && !cue.when() {
			return
		}
		s.at = c.now().Add(cue.after)
	}
	if c.reached(s.at) {
		cue.do()
		s.next, s.at = (s.next+1)%len(s.cues), time.Time{}
	}
}
