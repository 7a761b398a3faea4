package kubeaudit

import (
	"strings"
	"testing"
)

func TestAPatchCannotNestItsObjectWithoutEnd(t *testing.T) {
	e := Parse(`{"verb":"patch","requestObject":[{"op":"add","path":"` + strings.Repeat("/a", 1000) + `","value":1},{"op":"add","path":"/b","value":2}]}`)
	if object := e.Object(); strings.Count(object.Raw(), "{") > maxPath || object.Key("b").String() != "2" {
		t.Errorf("got %.200s", object.Raw())
	}
}
