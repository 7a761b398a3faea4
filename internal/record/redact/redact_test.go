package redact

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"offtrail/internal/model/change"
)

func TestJSON(t *testing.T) {
	for name, tc := range map[string]struct{ in, want string }{
		"credentials": {
			`{"credentials": {"accessKeyId": "ASIA1", "sessionToken": "s3", "SecretAccessKey": "s3"}}`,
			`{"credentials":{"accessKeyId":"ASIA1","sessionToken":"REDACTED","SecretAccessKey":"REDACTED"}}`,
		},
		"escaped key":    {`{"pass\u0077ord":"s3"}`, `{"pass\u0077ord":"REDACTED"}`},
		"switches":       {`{"allowUsersToChangePassword":true,"passwordResetRequired":false}`, `{"allowUsersToChangePassword":true,"passwordResetRequired":false}`},
		"in a string":    {`{"values":"{\"api_key\": \"s3\"}"}`, `{"values":"{\"api_key\":\"REDACTED\"}"}`},
		"policy as is":   {`{"doc":"{ \"Version\": \"1\" }"}`, `{"doc":"{ \"Version\": \"1\" }"}`},
		"tag":            {`[{"key":"db-password","value":"s3"},{"key":"team","value":"shop"}]`, `[{"key":"db-password","value":"REDACTED"},{"key":"team","value":"shop"}]`},
		"pem":            {`{"body":"-----BEGIN EC PRIVATE KEY-----\ns3"}`, `{"body":"REDACTED"}`},
		"YAML settings":  {`{"configurationValues":"# key s3\nagent:\n  appKey: s3\nreplicas: 2"}`, `{"configurationValues":"{\"agent\":{\"appKey\":\"REDACTED\"},\"replicas\":2}"}`},
		"other settings": {`{"configurationValues":"a: [s3"}`, `{"configurationValues":` + string(change.Digest("a: [s3")) + `}`},
		"YAML pair":      {`["env:\n- name: DB_PASSWORD\n  value: |\n    s3"]`, `["{\"env\":[{\"name\":\"DB_PASSWORD\",\"value\":\"REDACTED\"}]}"]`},
		"YAML as is":     {`["- rolearn: arn:aws:iam::1:role/token\n  groups: [a]\n"]`, `["- rolearn: arn:aws:iam::1:role/token\n  groups: [a]\n"]`},
		"broken YAML":    {`["a: [\npassword: two words\nb: c"]`, `["a: [\npassword: REDACTED\nb: c"]`},
		"URL":            {`["postgres://bob:s@3@db:5432/x","https://db:443/a@b"]`, `["postgres://bob:REDACTED@db:5432/x","https://db:443/a@b"]`},
		"key=value":      {`["host=db password='s 3' ssl=on","/a?api_key=s3&b=1"]`, `["host=db password='REDACTED' ssl=on","/a?api_key=REDACTED&b=1"]`},
		"arguments":      {`["--password=s3","--token","s3","run --db-password s3 -v","--use-token=true"]`, `["--password=REDACTED","--token","REDACTED","run --db-password REDACTED -v","--use-token=true"]`},
		"headers":        {`["curl -H 'Authorization: Bearer 0123456789abcdef' x","Bearer tokens"]`, `["curl -H 'Authorization: Bearer REDACTED' x","Bearer tokens"]`},
		"patches": {
			`[{"path":"/spec/apiKey","value":"s3"},{"path":"/c/env/0/value","value":"s3"},{"path":"/spec/replicas","value":2}]`,
			`[{"path":"/spec/apiKey","value":"REDACTED"},{"path":"/c/env/0/value","value":"REDACTED"},{"path":"/spec/replicas","value":2}]`,
		},
		"tags with colons": {`[{"app:db-password":"s3"},{"key":"app:token","value":"s3"}]`, `[{"app:db-password":"REDACTED"},{"key":"app:token","value":"REDACTED"}]`},
		"condition keys and ARNs": {
			`{"Condition":{"StringEquals":{"aws:ResourceTag/secret":"yes"}},"Resource":"arn:aws:secretsmanager:r:1:secret:db","m":"to perform: sts:GetSessionToken on it"}`,
			`{"Condition":{"StringEquals":{"aws:ResourceTag/secret":"yes"}},"Resource":"arn:aws:secretsmanager:r:1:secret:db","m":"to perform: sts:GetSessionToken on it"}`,
		},
	} {
		if got := JSON(tc.in); got != tc.want || JSON(got) != got {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
}

func FuzzTheQuickPassMissesNothing(f *testing.F) {
	for _, seed := range []string{
		`{"a":"b"}`, `{"x":"{\"To\\u006ben\":1}"}`, `[{"value":"v","name":"api-key"}]`, `{"a":" {\"pass_word\":\"x\"}"}`, `["-----BEGIN PRIVATE\u0020KEY-----"]`,
		`["a://b:c@d"]`, `["a\n- token: b"]`, `["{\"a\":\"pwd token=1\"}"]`, `{"path":"/env/0/value","value":1}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, json string) {
		if gjson.Valid(json) && len(json) < maxDepth && clean(json, true) && rewrite(json) != json && !strings.Contains(json, Mark) {
			t.Errorf("%s passed for clean, and should be %s", json, rewrite(json))
		}
	})
}
