package start

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/source/live"
)

type policyDocument struct {
	Version   string
	Statement []policyStatement
}

type policyStatement struct {
	Effect   string
	Action   []string
	Resource string
}

func scanPolicy() policyDocument {
	return policyDocument{"2012-10-17", []policyStatement{{"Allow", catalog.ScanActions(), "*"}}}
}

// printPolicy keeps stdout for one document, which a script can apply.
func (o *scanOptions) printPolicy(ctx context.Context) error {
	cfg, err := o.ledger.ConfigOrLedgers(ctx)
	if err != nil {
		return err
	}
	if o.cluster != "" {
		o.io.Print(clusterPolicy(resource.ParseCluster(o.cluster).Name, cfg.Kubernetes.Kinds))
		return nil
	}
	err = o.io.PrintJSON(scanPolicy())
	o.io.Warn("Each cluster needs this too, which --cluster NAME prints alone:")
	for line := range strings.Lines(clusterPolicy("NAME", cfg.Kubernetes.Kinds)) {
		_, _ = fmt.Fprint(o.io.Err, "  ", line)
	}
	return err
}

const clusterAccess = `# Give the scanning role an access entry, and then apply this with kubectl:
#   aws eks create-access-entry --cluster-name %[1]s --principal-arn ROLE_ARN --kubernetes-groups offtrail-scan
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: offtrail-scan}
rules:
%[2]s- {apiGroups: [""], resources: [configmaps], resourceNames: [aws-auth], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: offtrail-scan}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: offtrail-scan}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: offtrail-scan}]
`

func clusterPolicy(cluster string, moreKinds []string) string {
	byGroup := map[string][]string{}
	for _, kind := range live.ListedKinds(moreKinds) {
		plural, group, grouped := strings.Cut(kind, ".")
		if !grouped && slices.Contains(moreKinds, kind) {
			group = "*" // The config takes it in any.
		}
		byGroup[group] = text.Including(byGroup[group], plural)
	}
	var rules strings.Builder
	for _, group := range slices.Sorted(maps.Keys(byGroup)) {
		fmt.Fprintf(&rules, "- {apiGroups: [%q], resources: [%s], verbs: [list]}\n", group, strings.Join(byGroup[group], ", "))
	}
	return fmt.Sprintf(clusterAccess, text.ShellWord(text.Line(cluster)), &rules)
}
