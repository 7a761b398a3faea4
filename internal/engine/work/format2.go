package work

// nameKinds reads a task of format 2 or before, which told kinds apart by which members were there.
func (t *Task) nameKinds() {
	switch {
	case t.Kind != "":
		return
	case t.Deletion != "":
		t.Kind = Sweeping
	case t.List != "":
		t.Kind = Waking
	default:
		t.Kind = Leftover
	}
	for i, j := range t.Jobs {
		switch {
		case j.Decided != "":
			t.Jobs[i].Kind = Marking
		case j.Scan != "":
			t.Jobs[i].Kind = Recalling
		case j.History == "":
			t.Jobs[i].Kind = Judging
		case j.Change() != "":
			t.Jobs[i].Kind = Extending
		default:
			t.Jobs[i].Kind = Settling
		}
	}
}
