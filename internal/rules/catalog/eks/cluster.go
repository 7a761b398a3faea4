package eks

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
	"offtrail/internal/rules/catalog/around"
	"offtrail/internal/rules/kind"
)

const updateCluster = "eks update-cluster-config --name {name} "

// AuditLogging is the field that says whether a cluster's audit log is on.
const AuditLogging = "logging.audit"

var (
	encryption  = kind.FieldOf("encryptionConfig", kind.AsBlocks).InTerraform("encryption_config").Respelled(kind.KeysResolved)
	clusterLogs = kind.GroupOf("logging", kind.AsGiven).MembersInTerraform("enabled_cluster_log_types", kind.Flags).WhenUnlisted(change.False).
			RestoredBy(updateCluster + `--logging {"clusterLogging":[{"types":[{key}],"enabled":{json}}]}`)
	publicAccess          = kind.Param("resourcesVpcConfig.endpointPublicAccess").InTerraform("vpc_config.endpoint_public_access")
	privateAccess         = kind.Param("resourcesVpcConfig.endpointPrivateAccess").InTerraform("vpc_config.endpoint_private_access")
	publicRanges          = kind.FieldOf("resourcesVpcConfig.publicAccessCidrs", kind.AsSet).InTerraform("vpc_config.public_access_cidrs").Mirrored()
	clusterSubnets        = kind.FieldOf("resourcesVpcConfig.subnetIds", kind.AsSet).InTerraform("vpc_config.subnet_ids")
	clusterSecurityGroups = kind.FieldOf("resourcesVpcConfig.securityGroupIds", kind.AsSet).InTerraform("vpc_config.security_group_ids")
	authenticationMode    = kind.FieldOf("accessConfig.authenticationMode", kind.AsText).InTerraform("access_config.authentication_mode").Mirrored()
	deletionProtection    = kind.Param("deletionProtection").InTerraform("deletion_protection").Mirrored().
				RestoredBy(updateCluster + "--{no}deletion-protection")
	supportType = kind.FieldOf("upgradePolicy.supportType", kind.AsText).InTerraform("upgrade_policy.support_type").Mirrored().
			RestoredBy(updateCluster + `--upgrade-policy {"supportType":{json}}`)
	zonalShift = kind.Param("zonalShiftConfig.enabled").InTerraform("zonal_shift_config.enabled")
)

var clusterBlocks = []kind.Field{
	kind.FieldOf("computeConfig", kind.AsBlock).InTerraform("compute_config").Mirrored(),
	kind.FieldOf("storageConfig", kind.AsBlock).InTerraform("storage_config").Mirrored(),
	kind.FieldOf("kubernetesNetworkConfig", kind.AsBlock).InTerraform("kubernetes_network_config").Mirrored(),
	kind.FieldOf("remoteNetworkConfig", kind.AsBlock).InTerraform("remote_network_config"),
	kind.FieldOf("controlPlaneScalingConfig", kind.AsBlock).InTerraform("control_plane_scaling_config").Mirrored(),
}

var cluster = &kind.Kind{
	Key:       "eks:cluster/*",
	Lifecycle: kind.Lifecycle{Delete: "eks delete-cluster --name {name}"},
	Holder:    clusterKeyOf,
	On:        namedCluster,
	Ripples:   true, Harmless: []string{"force", "rollbackconfig.*"},
	Fields: slices.Concat(
		[]kind.Field{eksTags, eksVersion, eksRole, clusterLogs},
		// EKS takes one kind of update at a time, and an endpoint made public without its ranges may be open to all.
		kind.Restating(kind.RestoredTogether(updateCluster+"--resources-vpc-config {members}", publicAccess, privateAccess, publicRanges)),
		kind.RestoredTogether(updateCluster+"--resources-vpc-config {members}", clusterSubnets, clusterSecurityGroups),
		clusterBlocks, []kind.Field{encryption},
		[]kind.Field{authenticationMode, deletionProtection, supportType, zonalShift},
	),
	Terraform: []kind.TerraformType{
		kind.Whole("aws_eks_cluster", "eks:cluster/{name}", "{name}"),
	},
	Live: &kind.Live{
		Under: "cluster", ARN: "arn", Created: "createdAt", Actions: []string{"eks:ListClusters", "eks:DescribeCluster"}, Noise: []string{"platformVersion", "health", "certificateAuthority"},
		Sets: append(kind.AllRespelled(kind.FilledIn, clusterBlocks...),
			liveEKSTags, eksVersion, eksRole, encryption, clusterLogs.ReadBy(readClusterLogs), publicAccess, privateAccess, publicRanges.Respelled(withoutRanges),
			clusterSubnets, clusterSecurityGroups, authenticationMode, deletionProtection, supportType, zonalShift),
		Marks: marksClusterRole, Uses: clusterUses,
	},
	Calls: []kind.Rule{
		{
			Name: "CreateCluster", Life: kind.Creates, Says: "create {it}", Severity: change.Medium,
			Sets: slices.Concat([]kind.Field{eksVersion.ElseAnswered(kind.Under("cluster.version")), eksRole, encryption}, kind.Unchecked(clusterConfig), []kind.Field{kind.Tags}), Marks: marksNewCluster, Also: letsCreatorIn, Uses: clusterUses,
		},
		{Name: "UpdateClusterConfig", Says: "update {it}: {diff}", Severity: change.Medium, Async: true, Sets: clusterConfig, Uses: clusterUses},
		{Name: "UpdateClusterVersion", Says: "update {it}: {diff}", Severity: change.Medium, Async: true, Sets: []kind.Field{eksVersion}, Checks: forced},
		{Name: "AssociateEncryptionConfig", Says: "set the encryption key of {it}: {diff}", Severity: change.Medium, Async: true, Sets: []kind.Field{encryption}, Uses: clusterUses},
		{Name: "DeleteCluster", Life: kind.Deletes, Says: "delete {it}", Severity: change.High},
		{Name: "RegisterCluster", Life: kind.Creates, Says: "register external {it}", Severity: change.Medium, Sets: append(kind.Params("connectorConfig.provider", "connectorConfig.roleArn"), kind.Tags)},
		{Name: "DeregisterCluster", Life: kind.Deletes, Says: "deregister external {it}", Severity: change.Medium},
		{Name: "CancelUpdate", Says: "cancel update {updateId} of {it}", Severity: change.Low},
		{Name: "StartInsightsRefresh", Says: "refresh the insights of {it}", Severity: change.Info},
		{Name: "CreateCertificateAuthority", Says: "add a certificate authority to {it}", Severity: change.Medium},
		{Name: "DeleteCertificateAuthority", Says: "delete certificate authority {certificateAuthorityId} of {it}", Severity: change.Medium},
		{
			Name: "ActivateCertificateAuthority", Says: "switch {it} to certificate authority {certificateAuthorityId}", Severity: change.High, Async: true,
			Sets: []kind.Field{kind.Param("certificateAuthority").At("certificateAuthorityId")},
		},
	},
}

// ClusterMark is the field that names the cluster whose own role a role is.
const ClusterMark = "(cluster)"

func marksClusterRole(r *cloudtrail.Record) []kind.Mark {
	marks := []kind.Mark{{Resource: resource.Key(r.Param("roleArn")), Setting: kind.Setting{Field: ClusterMark, Value: change.ValueOf(r.Param("name"))}}}
	if issuer := cmp.Or(r.Param("identity.oidc.issuer"), r.Response.Get("cluster.identity.oidc.issuer").String()); issuer != "" {
		own := namedCluster.Target(r).Resource
		marks = append(marks, kind.Mark{Resource: own, Setting: kind.Setting{Field: IssuerMark, Value: change.ValueOf(strings.TrimPrefix(issuer, "https://"))}})
	}
	return marks
}

// clusterKeyOf returns the key of the cluster that one of its parts is in.
func clusterKeyOf(partKey string) string {
	return strings.TrimSuffix(partKey, resource.Short(partKey)) + "cluster/" + resource.ClusterOf(partKey)
}

var clusterConfig = slices.Concat([]kind.Field{
	clusterLogs.ReadBy(readClusterLogs).Checked(clusterLogChecks...),
	publicAccess.Checked(
		kind.FieldCheck{When: "the endpoint is made public", Severity: change.High, Techniques: kind.OpensFirewall, Test: madePublic},
		kind.FieldCheck{Test: func(_ *kind.Call, d change.Delta) string {
			return kind.OnOff("public endpoint", d)
		}}),
	publicRanges.Checked(kind.FieldCheck{When: "a public endpoint's ranges widen", Severity: change.High, Techniques: kind.OpensFirewall, Test: rangesWidened}),
	authenticationMode.Checked(kind.FieldCheck{Test: func(_ *kind.Call, d change.Delta) string {
		return kind.Transition("authentication mode", d, change.Value.String)
	}}),
	deletionProtection.Checked(kind.FieldCheck{Test: func(_ *kind.Call, d change.Delta) string { return kind.OnOff("deletion protection", d) }}),
	privateAccess, clusterSubnets, clusterSecurityGroups, supportType, zonalShift,
}, clusterBlocks, kind.Params("kubeApiServerConfig", "kubeControllerManagerConfig", "kubeSchedulerConfig"))

func madePublic(c *kind.Call, d change.Delta) string {
	// With nothing known of the past, a short list of ranges may well be a restatement.
	ranges := prefixes(c.After(publicRanges))
	weak := d.Before == change.False || len(ranges) == 0 || slices.ContainsFunc(ranges, kind.IsWorld)
	return text.When(d.After == change.True && weak, kind.OnOff("public endpoint", d))
}

func rangesWidened(c *kind.Call, d change.Delta) string {
	if c.After(publicAccess) == change.False {
		return ""
	}
	before := prefixes(d.Before)
	var opened []string
	for _, p := range prefixes(d.After) {
		covered := slices.ContainsFunc(before, func(old netip.Prefix) bool { return old.Bits() <= p.Bits() && old.Contains(p.Addr()) })
		if d.Before.Known() && !covered || !d.Before.Known() && kind.IsWorld(p) {
			opened = append(opened, p.String())
		}
	}
	return text.Listed("endpoint opened to", opened)
}

// withoutRanges is for an endpoint that is or was private, of which EKS may show the default range or none.
func withoutRanges(given, live change.Value) bool {
	return live == "[]" || given == "[]" && live == `["0.0.0.0/0"]`
}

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

var clusterLogChecks = []kind.FieldCheck{
	{When: "audit, authenticator or api logs are turned off", Severity: change.High, Techniques: kind.BlindsLogs, Test: logsTurned(change.False, "audit", "authenticator", "api")},
	{When: "other logs are turned off", Severity: change.Medium, Techniques: kind.BlindsLogs, Test: logsTurned(change.False)},
	{Test: logsTurned(change.True)},
}

// logsTurned applies to the log types that are named or, if none is, to all.
func logsTurned(to change.Value, types ...string) func(*kind.Call, change.Delta) string {
	return func(_ *kind.Call, d change.Delta) string {
		logType, _ := clusterLogs.Member(d.Field)
		return text.When(d.After == to && (types == nil || slices.Contains(types, logType)), kind.OnOff(logType+" logs", d))
	}
}

func readClusterLogs(r *cloudtrail.Record) []kind.Setting {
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
	var settings []kind.Setting
	for _, logType := range slices.Sorted(maps.Keys(enabled)) {
		settings = append(settings, kind.Setting{Field: clusterLogs.Of(logType), Value: enabled[logType]})
	}
	return settings
}

// clusterUses reads a call's parameters and answer, or a scan's content.
func clusterUses(r *cloudtrail.Record) (arns []string) {
	for _, c := range []laxjson.Value{r.Params, r.Response.Key("cluster")} {
		network := c.Key("resourcesVpcConfig")
		groups := append(network.Key("securityGroupIds").Strings(), network.Key("clusterSecurityGroupId").String())
		arns = append(arns, kind.ArnsOf(r, "ec2", around.SecurityGroupPrefix, groups...)...)
		for _, encrypted := range c.Key("encryptionConfig").Items() {
			arns = append(arns, kind.ArnsOf(r, "kms", around.KeyPrefix, encrypted.Get("provider.keyArn").String())...)
		}
	}
	return arns
}
