package kind

import "offtrail/internal/model/change"

// The techniques, as rules and checks list them.
var (
	BlindsLogs       = []change.Technique{change.DisableLogs}
	DisablesTools    = []change.Technique{change.DisableTools}
	OpensFirewall    = []change.Technique{change.OpenFirewall}
	AddsCredentials  = []change.Technique{change.AddCredentials}
	AddsRoles        = []change.Technique{change.AddCloudRoles}
	AddsClusterRoles = []change.Technique{change.AddClusterRoles}
	CreatesAccount   = []change.Technique{change.CreateAccount}
	ModifiesTrust    = []change.Technique{change.ModifyTrust}
	RemovesMFA       = []change.Technique{change.ModifyMFA}
)
