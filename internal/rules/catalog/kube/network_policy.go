package kube

import (
	"net/netip"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/kind"
)

var networkPolicy = namespacedObject(
	kind.Object{Resource: "networkpolicies.networking.k8s.io", Noun: "NetworkPolicy", Severity: change.Medium, Removed: removal(kind.OpensFirewall, "it no longer restricts traffic")},
	networkSpec.ShapedInTerraform("spec", manifest("spec")),
).ManagedAs("kubernetes_network_policy")

var networkSpec = spec(
	kind.FieldCheck{When: "it comes to allow all traffic", Severity: change.High, Techniques: kind.OpensFirewall, Test: func(c *kind.Call, d change.Delta) string {
		return text.When(c.Life != kind.Creates, networkOpened(d))
	}},
	kind.Outgrown,
	kind.FieldCheck{Test: func(_ *kind.Call, d change.Delta) string { return networkOpened(d) }})

// networkOpened words the directions in which a policy lets everything through, and did not.
func networkOpened(d change.Delta) string {
	open := func(spec laxjson.Value, direction, peers string) bool {
		return slices.ContainsFunc(spec.Key(direction).Items(), func(rule laxjson.Value) bool {
			return isAnyOf(rule.Key("ports"), isEveryPort) && isAnyOf(rule.Key(peers), isEveryPeer)
		})
	}
	before, after := d.Before.JSON(), d.After.JSON()
	var opened []string
	for _, way := range [][2]string{{"Ingress", "from"}, {"Egress", "to"}} {
		governed := func(spec laxjson.Value) bool { return slices.Contains(spec.Key("policyTypes").Strings(), way[0]) }
		if !open(before, way[0], way[1]) && (open(after, way[0], way[1]) || governed(before) && !governed(after)) {
			opened = append(opened, strings.ToLower(way[0]))
		}
	}
	return text.Listed("allows all", opened)
}

// isAnyOf reports whether one of a rule's lists leaves nothing out. An empty one does not.
func isAnyOf(list laxjson.Value, isAll func(laxjson.Value) bool) bool {
	return len(list.Items()) == 0 || slices.ContainsFunc(list.Items(), isAll)
}

func isEveryPort(ports laxjson.Value) bool {
	isTCP := !ports.Has("protocol") || ports.Key("protocol").String() == "TCP"
	return isTCP && (!ports.Has("port") || ports.Key("port").String() == "1" && ports.Key("endPort").String() == "65535")
}

func isEveryPeer(peer laxjson.Value) bool {
	p, err := netip.ParsePrefix(peer.Get("ipBlock.cidr").String())
	return err == nil && kind.IsWorld(p) && len(peer.Get("ipBlock.except").Items()) == 0
}
