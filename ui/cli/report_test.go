package cli

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/ui/report"
)

// Scripts depend on this file: a change to it may only add.
func TestTheReportKeepsItsShape(t *testing.T) {
	sh := isolate(t)
	sh.stdin = sh.read(clusterDump)
	got := sh.expect("get -f - -o json", exitFine).out
	sh.golden("testdata/report.json", got)

	if checked := sh.expect("check -f - -o json", exitHarm).out; checked != got {
		t.Errorf("check prints another report than get:\n%s", checked)
	}
	want, err := yaml.JSONToYAML([]byte(got))
	sh.ok(err)
	sh.expect("get -f - -o yaml", exitFine, string(want))
	sh.expect("get cart -f - -o json", exitFine, `"kind": "ReleaseList"`)
	sh.expect("get -l team=none -f - -o json", exitFine, `"items": []`)
}

func TestTheJSONReferenceNamesEveryField(t *testing.T) {
	sh := isolate(t)
	var documented []string
	for _, row := range regexp.MustCompile("(?m)^\\| (`.*?`) \\|").FindAllStringSubmatch(sh.read("../../docs/json.md"), -1) {
		documented = append(documented, strings.Split(strings.ReplaceAll(row[1], "`", ""), ", ")...)
	}
	fields := append(jsonFields(reflect.TypeFor[report.ReleaseList]()), jsonFields(reflect.TypeFor[report.Trace]())...)
	fields = append(fields, jsonFields(reflect.TypeFor[report.Result]())...)
	for _, name := range fields {
		if !slices.Contains(documented, name) {
			t.Errorf("docs/json.md lacks the field %s", name)
		}
	}
	for _, name := range documented {
		if !slices.Contains(fields, name) {
			t.Errorf("docs/json.md has the field %s, and the report does not", name)
		}
	}
}

func jsonFields(t reflect.Type) (names []string) {
	switch t.Kind() {
	case reflect.Slice, reflect.Pointer:
		return jsonFields(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
				names = append(names, name)
			}
			names = append(names, jsonFields(field.Type)...)
		}
		return names
	default:
		return nil
	}
}
