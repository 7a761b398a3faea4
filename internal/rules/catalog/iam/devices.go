package iam

import (
	"slices"

	"offtrail/internal/model/change"
	"offtrail/internal/rules/kind"
)

var mfaDevice = &kind.Kind{
	Key: "iam:mfa/*",
	On:  kind.Named("MFA device", "iam", "mfa/", "serialNumber", "virtualMFADeviceName"),
	Calls: slices.Concat(kind.TagRules("MFADevice"), []kind.Rule{
		{Name: "CreateVirtualMFADevice", Life: kind.Creates, Says: "create {it}", Severity: change.Low, Sets: []kind.Field{kind.Tags}},
		{Name: "DeleteVirtualMFADevice", Life: kind.Deletes, Says: "delete {it}", Severity: change.Medium, Techniques: kind.RemovesMFA, Checks: []kind.Check{disarmsRoot}},
	}),
}

var serverCertificate = &kind.Kind{
	Key: "iam:server-certificate/*",
	On:  kind.Named("server certificate", "iam", "server-certificate/", "serverCertificateName"),
	Calls: slices.Concat(kind.TagRules("ServerCertificate"), []kind.Rule{
		{Name: "UploadServerCertificate", Life: kind.Creates, Says: "upload {it}", Severity: change.Low, Sets: []kind.Field{iamPath, kind.Tags}},
		{Name: "DeleteServerCertificate", Life: kind.Deletes, Says: "delete {it}", Severity: change.Low},
		{
			Name: "UpdateServerCertificate", Says: "rename {it}: {diff}", Severity: change.Low,
			Sets: []kind.Field{iamName.At("newServerCertificateName"), iamPath.At("newPath")},
		},
	}),
}
