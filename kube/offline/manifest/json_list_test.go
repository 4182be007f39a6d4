package manifest

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

const indentedList = `{
    "apiVersion": "v1",
    "items": [
        {
            "apiVersion": "v1", "kind": "Pod",
            "metadata": {"name": "a \"}] \\", "generation": 12 },
            "items": [{"a": [true , null]}]
        },

        {"apiVersion": "v1", "kind": "Pod"}
    ],
    "kind": "List",
    "metadata": {"other": [{}]}
}
`

func TestKubectlsListTakesTheShortWay(t *testing.T) {
	if list, items := splitJSONList(chunk{[]byte(indentedList), 1}); list == nil || len(items) != 2 {
		t.Errorf("got the list %v and %d items, want 2", list, len(items))
	}
}

func TestWhiteSpaceCountsTowardsAnItemsLimit(t *testing.T) {
	_, err := parse(strings.Replace(indentedList, "12 ", "12"+strings.Repeat(" ", maxObjectBytes), 1))
	if err == nil || !strings.Contains(err.Error(), "f:4: the object is over the limit") {
		t.Errorf("got %v, want the limit", err)
	}
}

func FuzzShortWayAgreesWithTheLong(f *testing.F) {
	for _, edit := range [][2]string{
		{"", ""}, {"},\n\n", "}, [" + jsonPod("a") + "],"}, {"},\n\n", `}, {"kind": "List", "items": [` + jsonPod("a") + "]},"},
		{"12 ", "1 2"}, {"true", "tr\nue"}, {"},\n\n", "}\n\n"}, {"},\n\n", "}, 1,"}, {"},\n\n", "}, [{}],"}, {"]}]", "}]]"},
		{`"other"`, `"items"`}, {`"kind": "List"`, `"items": [{}], "kind": "List"`}, {`"kind": "List",`, ""}, {"12 ", "1e999"}, {"a \\", "a\n\\"},
	} {
		f.Add(strings.Replace(indentedList, edit[0], edit[1], 1))
	}
	f.Fuzz(func(t *testing.T, text string) {
		doc := chunk{[]byte(text), 1}
		list, items := splitJSONList(doc)
		if list == nil {
			return
		}
		if !json.Valid(doc.text) {
			t.Fatal("the short way took invalid JSON")
		}
		outcome := func(read func(*reader) error) (seen []string) {
			err := read(&reader{visit: func(d Document) error {
				var again map[string]any
				if d.JSON != nil && (kjson.Unmarshal(d.JSON, &again) != nil || !cmp.Equal(again["metadata"], d.Object.Object["metadata"])) {
					t.Errorf("%s is not the text of %v", d.JSON, d.Object)
				}
				seen = append(seen, fmt.Sprint(d.Line, d.Object))
				return nil
			}})
			return append(seen, fmt.Sprint(err))
		}
		short := outcome(func(r *reader) error { return r.readJSONList(doc.line, list, items) })
		if diff := cmp.Diff(outcome(func(r *reader) error { return r.readJSON(doc) }), short); diff != "" {
			t.Fatal(diff)
		}
	})
}
