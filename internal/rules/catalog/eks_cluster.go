package catalog

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
)

const updateCluster = "eks update-cluster-config --name {name} "

// AuditLogging is the field that says whether a cluster's audit log is on.
const AuditLogging = "logging.audit"

var (
	encryption  = field("encryptionConfig", asBlocks).terraform("encryption_config")
	clusterLogs = group("logging", asGiven).terraformMembers("enabled_cluster_log_types", flags).whenUnlisted(change.False).
			restoredBy(updateCluster + `--logging {"clusterLogging":[{"types":[{key}],"enabled":{json}}]}`)
	publicAccess          = param("resourcesVpcConfig.endpointPublicAccess").terraform("vpc_config.endpoint_public_access")
	privateAccess         = param("resourcesVpcConfig.endpointPrivateAccess").terraform("vpc_config.endpoint_private_access")
	publicRanges          = field("resourcesVpcConfig.publicAccessCidrs", asSet).terraform("vpc_config.public_access_cidrs").mirrored()
	clusterSubnets        = field("resourcesVpcConfig.subnetIds", asSet).terraform("vpc_config.subnet_ids")
	clusterSecurityGroups = field("resourcesVpcConfig.securityGroupIds", asSet).terraform("vpc_config.security_group_ids")
	authenticationMode    = field("accessConfig.authenticationMode", asText).terraform("access_config.authentication_mode").mirrored()
	deletionProtection    = param("deletionProtection").terraform("deletion_protection").mirrored().
				restoredBy(updateCluster + "--{no}deletion-protection")
	supportType = field("upgradePolicy.supportType", asText).terraform("upgrade_policy.support_type").mirrored().
			restoredBy(updateCluster + `--upgrade-policy {"supportType":{json}}`)
	zonalShift = param("zonalShiftConfig.enabled").terraform("zonal_shift_config.enabled")
)

var clusterBlocks = []Field{
	field("computeConfig", asBlock).terraform("compute_config").mirrored(),
	field("storageConfig", asBlock).terraform("storage_config").mirrored(),
	field("kubernetesNetworkConfig", asBlock).terraform("kubernetes_network_config").mirrored(),
	field("remoteNetworkConfig", asBlock).terraform("remote_network_config"),
	field("controlPlaneScalingConfig", asBlock).terraform("control_plane_scaling_config").mirrored(),
}

var cluster = &Kind{
	Key:    "eks:cluster/*",
	Holder: clusterKeyOf,
	On:     namedCluster,
	Fields: slices.Concat(
		[]Field{eksTags, eksVersion, eksRole, clusterLogs},
		// EKS takes one kind of update at a time, and an endpoint made public without its ranges may be open to all.
		restating(restoredTogether(updateCluster+"--resources-vpc-config {members}", publicAccess, privateAccess, publicRanges)),
		restoredTogether(updateCluster+"--resources-vpc-config {members}", clusterSubnets, clusterSecurityGroups),
		clusterBlocks, []Field{encryption},
		[]Field{authenticationMode, deletionProtection, supportType, zonalShift},
	),
	Terraform: []TerraformType{
		whole("aws_eks_cluster", "eks:cluster/{name}", "{name}"),
	},
	Live: &Live{
		Under: "cluster", ARN: "arn", Actions: []string{"eks:ListClusters", "eks:DescribeCluster"}, Noise: []string{"platformVersion", "health", "certificateAuthority"},
		Sets: append(allRespelled(filledIn, clusterBlocks...),
			liveEKSTags, eksVersion, eksRole, encryption, clusterLogs.readBy(readClusterLogs), publicAccess, privateAccess, publicRanges.respelled(withoutRanges),
			clusterSubnets, clusterSecurityGroups, authenticationMode, deletionProtection, supportType, zonalShift),
		Marks: marksClusterRole, Uses: clusterUses,
	},
	Calls: []Rule{
		{
			Name: "CreateCluster", Life: Creates, Says: "create {it}", Severity: change.Medium,
			Sets: slices.Concat([]Field{eksVersion.elseAnswered(under("cluster.version")), eksRole, encryption}, unchecked(clusterConfig), []Field{tags}), Marks: marksClusterRole, Uses: clusterUses,
		},
		{Name: "UpdateClusterConfig", Says: "update {it}: {diff}", Severity: change.Medium, Async: true, Sets: clusterConfig, Uses: clusterUses},
		{Name: "UpdateClusterVersion", Says: "update {it}: {diff}", Severity: change.Medium, Async: true, Sets: []Field{eksVersion}, Checks: forced},
		{Name: "AssociateEncryptionConfig", Says: "set the encryption key of {it}: {diff}", Severity: change.Medium, Async: true, Sets: []Field{encryption}, Uses: clusterUses},
		{Name: "DeleteCluster", Life: Deletes, Says: "delete {it}", Severity: change.High},
		{Name: "RegisterCluster", Life: Creates, Says: "register external {it}", Severity: change.Medium, Sets: append(params("connectorConfig.provider", "connectorConfig.roleArn"), tags)},
		{Name: "DeregisterCluster", Life: Deletes, Says: "deregister external {it}", Severity: change.Medium},
		{Name: "CancelUpdate", Says: "cancel update {updateId} of {it}", Severity: change.Low},
		{Name: "StartInsightsRefresh", Says: "refresh the insights of {it}", Severity: change.Info},
		{Name: "CreateCertificateAuthority", Says: "add a certificate authority to {it}", Severity: change.Medium},
		{Name: "DeleteCertificateAuthority", Says: "delete certificate authority {certificateAuthorityId} of {it}", Severity: change.Medium},
		{
			Name: "ActivateCertificateAuthority", Says: "switch {it} to certificate authority {certificateAuthorityId}", Severity: change.High, Async: true,
			Sets: []Field{param("certificateAuthority").at("certificateAuthorityId")},
		},
	},
}

// ClusterMark is the field that names the cluster whose own role a role is.
const ClusterMark = "(cluster)"

func marksClusterRole(r *cloudtrail.Record) []Mark {
	return []Mark{{resource.Key(r.Param("roleArn")), Setting{Field: ClusterMark, Value: change.ValueOf(r.Param("name"))}}}
}

// clusterKeyOf returns the key of the cluster that one of its parts is in.
func clusterKeyOf(partKey string) string {
	return strings.TrimSuffix(partKey, resource.Short(partKey)) + "cluster/" + ClusterOf(partKey)
}

var clusterConfig = slices.Concat([]Field{
	clusterLogs.readBy(readClusterLogs).checked(clusterLogChecks...),
	publicAccess.checked(
		FieldCheck{When: "the endpoint is made public", Severity: change.High, Techniques: opensFirewall, Test: madePublic},
		FieldCheck{Test: func(_ *Call, d change.Delta) string {
			return onOff("public endpoint", d)
		}}),
	publicRanges.checked(FieldCheck{When: "a public endpoint's ranges widen", Severity: change.High, Techniques: opensFirewall, Test: rangesWidened}),
	authenticationMode.checked(FieldCheck{Test: func(_ *Call, d change.Delta) string {
		return transition("authentication mode", d, change.Value.String)
	}}),
	deletionProtection.checked(FieldCheck{Test: func(_ *Call, d change.Delta) string { return onOff("deletion protection", d) }}),
	privateAccess, clusterSubnets, clusterSecurityGroups, supportType, zonalShift,
}, clusterBlocks, params("kubeApiServerConfig", "kubeControllerManagerConfig", "kubeSchedulerConfig"))

func madePublic(c *Call, d change.Delta) string {
	// With nothing known of the past, a short list of ranges may well be a restatement.
	ranges := prefixes(c.After(publicRanges))
	weak := d.Before == change.False || len(ranges) == 0 || slices.ContainsFunc(ranges, isWorld)
	return text.When(d.After == change.True && weak, onOff("public endpoint", d))
}

func rangesWidened(c *Call, d change.Delta) string {
	if c.After(publicAccess) == change.False {
		return ""
	}
	before := prefixes(d.Before)
	var opened []string
	for _, p := range prefixes(d.After) {
		covered := slices.ContainsFunc(before, func(old netip.Prefix) bool { return old.Bits() <= p.Bits() && old.Contains(p.Addr()) })
		if d.Before.Known() && !covered || !d.Before.Known() && isWorld(p) {
			opened = append(opened, p.String())
		}
	}
	return listed("endpoint opened to", opened)
}

// withoutRanges is for an endpoint that is private, of which EKS may show the default range or none.
func withoutRanges(_, live change.Value) bool { return live == "[]" }

func prefixes(v change.Value) (list []netip.Prefix) {
	ranges := v.JSON().Strings()
	if v == "[]" {
		ranges = []string{"0.0.0.0/0"} // EKS's default.
	}
	for _, s := range ranges {
		if p, err := netip.ParsePrefix(s); err == nil {
			list = append(list, p)
		}
	}
	return list
}

var clusterLogChecks = []FieldCheck{
	{When: "audit, authenticator or api logs are turned off", Severity: change.High, Techniques: blindsLogs, Test: logsTurned(change.False, "audit", "authenticator", "api")},
	{When: "other logs are turned off", Severity: change.Medium, Techniques: blindsLogs, Test: logsTurned(change.False)},
	{Test: logsTurned(change.True)},
}

// logsTurned applies to the log types that are named or, if none is, to all.
func logsTurned(to change.Value, types ...string) func(*Call, change.Delta) string {
	return func(_ *Call, d change.Delta) string {
		logType, _ := clusterLogs.Member(d.Field)
		return text.When(d.After == to && (types == nil || slices.Contains(types, logType)), onOff(logType+" logs", d))
	}
}

func readClusterLogs(r *cloudtrail.Record) []Setting {
	enabled := map[string]change.Value{}
	for _, entry := range r.Params.Get("logging.clusterLogging").Items() {
		for _, logType := range entry.Key("types").Strings() {
			// A type that is listed both ways counts as off.
			if entry.Key("enabled").True() {
				enabled[logType] = cmp.Or(enabled[logType], change.True)
			} else {
				enabled[logType] = change.False
			}
		}
	}
	var settings []Setting
	for _, logType := range slices.Sorted(maps.Keys(enabled)) {
		settings = append(settings, Setting{Field: clusterLogs.of(logType), Value: enabled[logType]})
	}
	return settings
}

// clusterUses reads a call's parameters and answer, or a scan's content.
func clusterUses(r *cloudtrail.Record) (arns []string) {
	for _, c := range []laxjson.Value{r.Params, r.Response.Key("cluster")} {
		network := c.Key("resourcesVpcConfig")
		groups := append(network.Key("securityGroupIds").Strings(), network.Key("clusterSecurityGroupId").String())
		arns = append(arns, arnsOf(r, "ec2", securityGroupPrefix, groups...)...)
		for _, encrypted := range c.Key("encryptionConfig").Items() {
			arns = append(arns, arnsOf(r, "kms", keyPrefix, encrypted.Get("provider.keyArn").String())...)
		}
	}
	return arns
}
