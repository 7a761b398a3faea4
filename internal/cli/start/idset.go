package start

import (
	"hash/maphash"
	"slices"
)

// idSet holds a million ids in 8 MB, where a map would take several times that. It is rarely asked.
type idSet struct {
	// runs have the ids' hashes. All but the last are full, and sorted.
	runs [][]uint64
}

const runLength = 1 << 14

var idSeed = maphash.MakeSeed()

func (s *idSet) add(id string) {
	if len(s.runs) == 0 || len(s.runs[len(s.runs)-1]) == runLength {
		s.runs = append(s.runs, make([]uint64, 0, runLength))
	}
	last := &s.runs[len(s.runs)-1]
	if *last = append(*last, maphash.String(idSeed, id)); len(*last) == runLength {
		slices.Sort(*last)
	}
}

func (s *idSet) has(id string) bool {
	hash := maphash.String(idSeed, id)
	return slices.ContainsFunc(s.runs, func(run []uint64) bool {
		if len(run) < runLength {
			return slices.Contains(run, hash)
		}
		_, found := slices.BinarySearch(run, hash)
		return found
	})
}
