package eks

import (
	"offtrail/internal/model/change"
	"offtrail/internal/rules/kind"
)

var autoRenew = kind.Param("autoRenew")

var subscription = &kind.Kind{
	Key:    "eks:eks-anywhere-subscription/*",
	On:     kind.Named("EKS Anywhere subscription", "eks", "eks-anywhere-subscription/", "id").OrResponse("subscription.arn"),
	Fields: []kind.Field{eksTags},
	Calls: []kind.Rule{
		{Name: "CreateEksAnywhereSubscription", Life: kind.Creates, Says: "create {it}, named {name}", Severity: change.Low, Sets: []kind.Field{autoRenew, kind.Param("licenseQuantity"), kind.Param("term"), kind.Tags}},
		{Name: "UpdateEksAnywhereSubscription", Says: "update {it}: {diff}", Severity: change.Low, Sets: []kind.Field{autoRenew}},
		{Name: "DeleteEksAnywhereSubscription", Life: kind.Deletes, Says: "delete {it}", Severity: change.Low},
	},
}
