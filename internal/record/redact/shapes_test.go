package redact

import (
	"fmt"
	"strings"
	"testing"

	"offtrail/internal/model/change"
)

// made returns n characters of a secret that was never issued.
func made(n int) string { return strings.Repeat("Zq7x", n)[:n] }

var secrets = map[string]string{
	"GitHub":              "ghp_" + made(36),
	"GitHub, fine":        "github_pat_" + made(82),
	"GitLab, longer":      "glpat-" + made(26),
	"Slack":               "xoxb-1234567890-1234567890-" + made(24),
	"Slack's webhook":     "https://hooks.slack.com/services/T00000000/B00000000/" + made(24),
	"Stripe":              "sk_live_" + made(24),
	"Google":              "AIza" + made(35),
	"npm":                 "npm_" + made(36),
	"Vault":               "hvs." + made(95),
	"Terraform Cloud":     made(14) + ".atlasv1." + made(67),
	"a JWT":               "eyJ" + made(30) + ".eyJ" + made(60) + "." + made(43),
	"a session token":     "IQoJb3JpZ2luX2Vj" + made(80) + "//+" + made(80) + "==",
	"an EKS token":        "k8s-aws-v1." + made(200),
	"a key beside its id": "AKIAIOSFODNN7EXAMPLE / " + made(40),
}

func TestAKnownShapeIsRemovedFromAnyText(t *testing.T) {
	for name, secret := range secrets {
		for _, prose := range []string{"%s", "use %s, for now", "It is %s.", "(%s)", "https://x.test/?k=%s&page=2", "a: b\nnote: '%s'", `{"note":"%s"}`} {
			text := change.ValueOf(fmt.Sprintf(prose, secret))
			for _, form := range []string{`{"description":%s}`, `{"tags":[{"key":"note","value":%s}]}`, `{"labels":{%s:"x"}}`, `{"args":[%s]}`} {
				got := JSON(fmt.Sprintf(form, string(text)))
				if strings.Contains(got, "Zq7") || strings.Contains(got, "q7x") || !change.Canonical(got).Known() || JSON(got) != got {
					t.Errorf("%s in %q in %s: got %s", name, prose, form, got)
				}
			}
		}
	}
}

func TestTheWordsAroundASecretStay(t *testing.T) {
	first, second := Shapes("use "+secrets["Stripe"]+". Thanks"), Shapes("use "+secrets["GitHub"]+". Thanks")
	for _, got := range []string{first, second} {
		if !strings.HasPrefix(got, "use REDACTED-") || !strings.HasSuffix(got, " Thanks") {
			t.Errorf("got %q", got)
		}
	}
	if first == second {
		t.Errorf("two secrets both became %q", first)
	}
}

func TestWhatNamesSomethingStays(t *testing.T) {
	token := secrets["GitHub"]
	for _, json := range []string{
		`{"accessKeyId":"AKIAIOSFODNN7EXAMPLE","description":"rotated AKIAIOSFODNN7EXAMPLE and ASIAIOSFODNN7EXAMPLE"}`,
		`{"roleName":"` + token + `","arn":"arn:aws:iam::111122223333:role/` + token + `"}`,
		`{"errorMessage":"arn:aws:sts::111122223333:assumed-role/a/` + token + ` is not authorized"}`,
		`{"metadata":{"namespace":"glpat-aaaaaaaaaaaaaaaaaaaa"},"resourceNames":["` + token + `"]}`,
		`{"image":"sourcegraph/server:0123456789abcdef0123456789abcdef01234567","data":"MIIC/EAAA` + made(40) + `"}`,
	} {
		if got := JSON(json); got != json {
			t.Errorf("%s became %s", json, got)
		}
	}
}

func TestEveryPatternCompiles(t *testing.T) {
	shapes := map[*shape]bool{}
	for _, hints := range knownShapes().hints {
		for _, h := range hints {
			shapes[h.shape] = h.shape.pattern() != nil
		}
	}
	if len(shapes) < 100 || len(shapes) > 150 {
		t.Errorf("there are %d shapes; see whether the library still writes an assignment in the same way", len(shapes))
	}
}

func TestASecretIsFoundInYAMLOfAnyShape(t *testing.T) {
	const pair = "env:\n- name: DB_PASSWORD\n  value: hunter2\n"
	var wide strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&wide, "k%d: 1\n", i)
	}
	inTexts := pair
	for range 2 * maxTexts {
		inTexts = "a: |\n " + strings.ReplaceAll(inTexts, "\n", "\n ") + "\n"
	}
	for name, text := range map[string]string{
		"wide": wide.String() + pair, "two documents": "a: 1\n---\n" + pair, "a number for a key": "80: http\n" + pair, "texts in texts": inTexts,
		"deep JSON": strings.Repeat("[", 100_000) + `{"password":"hunter2"}` + strings.Repeat("]", 100_000),
	} {
		if got := JSON(string(change.ValueOf([]string{text}))); strings.Contains(got, "hunter2") {
			t.Errorf("%s: the secret was kept", name)
		}
	}
}
