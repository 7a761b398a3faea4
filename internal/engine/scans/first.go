package scans

import (
	"strings"
	"time"

	"offtrail/internal/ledger"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/survey"
)

// firstScans has the time of the first scan of each service in each account and region, and of each cluster.
// It also has that of the first list of a kind of object in all of a cluster's namespaces.
const firstScans ledger.Topic[time.Time] = ledger.FirstScans

func firstOfPlace(key, account, region string) ledger.Key[time.Time] {
	if o, isObject := resource.ParseObject(key); isObject {
		return firstScans.Of(o.Cluster, account, region).Own()
	}
	return firstScans.Of(strings.TrimSuffix(key, resource.Short(key))).Own()
}

func firstOfKind(o resource.Object, account, region string) ledger.Key[time.Time] {
	return firstScans.Of(o.Cluster, account, region, o.Kind).Own()
}

// FirstOf returns when a resource's place was first scanned, and when its kind was first listed in every namespace. Either may be zero.
func FirstOf(tx *ledger.Tx, key, account, region string) (place, everywhere time.Time) {
	place, _ = firstOfPlace(key, account, region).Peek(tx)
	if o, _ := resource.ParseObject(key); o.Namespace != "" {
		everywhere, _ = firstOfKind(o, account, region).Peek(tx)
	}
	return place, everywhere
}

// noteFirst reports whether the scan takes the place of a later one as the first.
func (s Scan) noteFirst(tx *ledger.Tx) (displaces bool) {
	keys := []ledger.Key[time.Time]{firstOfPlace(s.Prefix, s.Account, s.Region)}
	if o, _ := resource.ParseObject(s.Prefix); o.Namespace == survey.EveryNamespace && s.Whole {
		keys = append(keys, firstOfKind(o, s.Account, s.Region))
	}
	for i, key := range keys {
		if first, scanned := key.Get(tx); !scanned || s.Time.Before(first) {
			key.Put(tx, s.Time)
			place, _ := keys[0].Peek(tx)
			displaces = displaces || scanned || i > 0 && place.Before(s.Time)
		}
	}
	return displaces
}
