package start

import (
	"strconv"
	"testing"
)

func TestAnIDSetHasWhatWasAdded(t *testing.T) {
	var ids idSet
	for i := range 2*runLength + 10 {
		ids.add(strconv.Itoa(i))
	}
	for id, want := range map[int]bool{0: true, runLength: true, 2*runLength + 9: true, 2*runLength + 10: false} {
		if ids.has(strconv.Itoa(id)) != want {
			t.Errorf("has(%d) is not %t", id, want)
		}
	}
}
