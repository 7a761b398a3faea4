package reach

import (
	"cmp"
	"container/heap"
	"maps"

	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
)

// Path is the best way from a node to a target.
type Path struct {
	from  Node
	cost  cost
	steps []Step
	// rest goes on from where the steps end. It is nil at the target.
	rest *Path
}

// cost puts certain before plain, and plain before short.
type cost struct {
	doubtful bool
	reach    Reach
	length   int
}

func (c cost) less(other cost) bool {
	if c.doubtful != other.doubtful {
		return other.doubtful
	}
	return cmp.Or(int(c.reach-other.reach), c.length-other.length) < 0
}

func (c cost) after(e *Edge, doubts int) cost {
	return cost{c.doubtful || e.Assuming != "" || doubts > 0, max(c.reach, e.Reach), c.length + 1}
}

// Certain reports whether the ledger can judge every step.
func (p *Path) Certain() bool { return !p.cost.doubtful }

// Reach returns how plain the path is.
func (p *Path) Reach() Reach { return p.cost.reach }

// Steps returns them from first to last.
func (p *Path) Steps() (steps []Step) {
	for ; p != nil; p = p.rest {
		steps = append(steps, p.steps...)
	}
	return steps
}

// search is Dijkstra's, backward from one target.
type search struct {
	*Graph
	target Node
	paths  map[Node]*Path
	queue  queue
	// at is the path whose start is being asked who can become it.
	at *Path
	// only, if set, has the nodes that are worth asking about.
	only    map[Node]bool
	touched map[Node]bool
}

// wants reports whether an edge from a node could better its path. Asking first spares most evaluations.
func (s *search) wants(from Node, e *Edge) bool { return s.betters(from, s.at.cost.after(e, 0)) }

func (s *search) betters(from Node, c cost) bool {
	if s.only != nil && !s.only[from] {
		return false
	}
	known := s.paths[from]
	return known == nil || c.less(known.cost) || c == known.cost && known.rest != nil && s.at.from.Compare(known.rest.from) < 0
}

// offer takes some steps that end at the node in hand.
func (s *search) offer(steps ...Step) {
	c := s.at.cost
	for _, step := range steps {
		c = c.after(step.Edge, len(step.Assuming))
	}
	if from := steps[0].From; s.betters(from, c) {
		steps[len(steps)-1].To = s.at.from
		s.reach(&Path{from, c, steps, s.at})
	}
}

func (s *search) reach(p *Path) {
	s.paths[p.from], s.touched[p.from] = p, true
	heap.Push(&s.queue, p)
}

// mend forgets each path that goes through something stale, and searches on from those that are left.
func (s *search) mend() []Access {
	s.touched = map[Node]bool{}
	if s.allStale || s.paths[s.target] == nil {
		for node := range s.paths {
			s.touched[node] = true
		}
		clear(s.paths)
		s.reach(&Path{from: s.target})
	} else {
		s.askAgain(s.forgetStale())
	}
	for s.only = nil; len(s.queue) > 0; {
		if s.at = heap.Pop(&s.queue).(*Path); s.paths[s.at.from] == s.at {
			s.expand()
		}
	}
	return s.touchedAccess()
}

func (s *search) end() []Access {
	s.touched = map[Node]bool{}
	for node := range s.paths {
		s.touched[node] = true
	}
	clear(s.paths)
	return s.touchedAccess()
}

func (s *search) touchedAccess() (all []Access) {
	for node := range s.touched {
		if node.IsSomeone() {
			all = append(all, Access{node, s.target, s.paths[node]})
		}
	}
	return all
}

// forgetStale returns the nodes that are stale, or whose paths were.
func (s *search) forgetStale() map[Node]bool {
	lost := maps.Clone(s.stale)
	isReached := false
	for node := range s.stale {
		isReached = isReached || s.paths[node] != nil
	}
	if !isReached {
		return lost
	}
	for node, p := range s.paths {
		if s.isStale(p) {
			lost[node], s.touched[node] = true, true
			delete(s.paths, node)
		}
	}
	return lost
}

func (s *search) isStale(p *Path) bool {
	for ; p.rest != nil; p = p.rest {
		// A stale account has only had some principal changed, which matters to the steps that rest on two of them.
		if p.from.Kind != Account && s.stale[p.from] || len(p.steps) > 1 && s.stale[p.rest.from] || p.rest.from.Kind == Cluster && s.stale[p.rest.from] {
			return true
		}
	}
	return false
}

// askAgain asks each node that is still reached whether one of the lost can become it.
func (s *search) askAgain(lost map[Node]bool) {
	accounts, onlyIAM := []string{}, true
	for node := range lost {
		onlyIAM = onlyIAM && (node.isInIAM() || node.Kind == Account)
		if account := resource.Account(node.Name); onlyIAM {
			accounts = text.Including(accounts, account)
		}
	}
	var reached []*Path
	for node, p := range s.paths {
		if !onlyIAM || !node.isInIAM() || s.principal(node).mayAdmit(accounts) {
			reached = append(reached, p)
		}
	}
	for _, s.at = range reached {
		if s.only = lost; s.stale[s.at.from] {
			s.only = nil
		}
		s.expand()
	}
}

// expand offers every edge into the node in hand.
func (s *search) expand() {
	switch node := s.at.from; node.Kind {
	case Account:
		s.intoAccount(s.account(node.Name))
	case User, Role:
		s.intoPrincipal(s.principal(node))
	case Cluster:
		s.intoCluster(s.clusters[node.Name].read())
	case KubeUser, KubeGroup:
		s.intoSubject(s.clusters[node.Within].read())
	case ServiceAccount:
		s.intoServiceAccount(s.clusters[node.Within].read())
	case DirectoryGroup:
		s.intoDirectoryGroup()
	default: // Whoever is outside is where a path begins.
	}
}

// queue implements [heap.Interface].
type queue []*Path

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(p any)   { *q = append(*q, p.(*Path)) }

func (q queue) Less(i, j int) bool {
	if q[i].cost != q[j].cost {
		return q[i].cost.less(q[j].cost)
	}
	return q[i].from.Compare(q[j].from) < 0
}

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
