package recording

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/signalbox-console/signalbox/model"
)

func second(n int) time.Time { return time.Date(2026, 3, 2, 14, 0, n, 0, time.UTC) }

func origin() Origin { return Origin{Context: "prod-eu", Namespace: "shop"} }

func canary(name string) model.ID {
	return model.ID{Context: origin().Context, Ref: model.Ref{Kind: model.KindCanary, Namespace: "shop", Name: name}}
}

func release(name string, hazards ...model.Hazard) *model.Release {
	return &model.Release{Meta: model.Meta{Ref: canary(name).Ref}, Context: origin().Context, State: model.StateIdle, Hazards: hazards}
}

func snapshot(at int, releases ...*model.Release) *model.Snapshot {
	model.SortByUrgency(releases)
	return &model.Snapshot{At: second(at), Sources: 5, Releases: releases}
}

// filler sets every exported field, at any depth, and each to a value of its own.
type filler struct{ last int }

func (f *filler) fill(v reflect.Value) {
	f.last++
	switch target := v.Addr().Interface().(type) {
	case *time.Time:
		*target = second(f.last)
	case *model.Count:
		*target = model.Known(f.last)
	case *model.Percent:
		*target = model.Known(float64(f.last) / 8)
	case *model.Lifecycle:
		*target = model.Running
	default:
		f.fillKind(v)
	}
}

func (f *filler) fillKind(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(fmt.Sprint("text-", f.last))
	case reflect.Int, reflect.Int64:
		v.SetInt(int64(f.last))
	case reflect.Uint32:
		v.SetUint(7)
	case reflect.Float64:
		v.SetFloat(float64(f.last) / 8)
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		f.fill(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		f.fill(v.Index(0))
	case reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		f.fill(key)
		f.fill(value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Type().Field(i).IsExported() {
				f.fill(v.Field(i))
			}
		}
	default:
		panic("cannot fill " + v.Type().String())
	}
}

// full has every field set, but for those that a recording leaves out on purpose.
func full() *model.Snapshot {
	var s model.Snapshot
	new(filler).fill(reflect.ValueOf(&s).Elem())
	r := s.Releases[0]
	r.Step = 1
	s.Expires, s.Trace, s.NotCurrent, r.Migration, r.Polled, r.Exported = time.Time{}, nil, nil, nil, model.Polled{}, nil
	for _, h := range []*model.Hazard{&s.Hazards[0], &r.Hazards[0]} {
		h.Repair, h.InControllerLog = nil, false
	}
	return &s
}

func diff[T any](want, got T) string {
	private := cmp.FilterPath(func(path cmp.Path) bool {
		field, is := path.Last().(cmp.StructField)
		return is && !path.Index(-2).Type().Field(field.Index()).IsExported()
	}, cmp.Ignore())
	return cmp.Diff(want, got, private, cmpopts.EquateEmpty())
}

// record also returns the size of the file after each frame.
func record(t rapid.TB, snapshots ...*model.Snapshot) (file []byte, sizes []int) {
	t.Helper()
	var out bytes.Buffer
	w, err := NewWriter(&out, origin())
	must(t, err)
	for _, s := range snapshots {
		must(t, w.Add(s))
		sizes = append(sizes, out.Len())
	}
	must(t, w.Close(snapshots[len(snapshots)-1].At.Add(time.Second)))
	return out.Bytes(), sizes
}

func recorded(tb testing.TB, snapshots ...*model.Snapshot) *Recording {
	tb.Helper()
	file, _ := record(tb, snapshots...)
	r, err := Read(bytes.NewReader(file))
	must(tb, err)
	return r
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// history draws releases that come, go, and gain and lose entries of their timelines.
func history(t *rapid.T) []*model.Snapshot {
	var snapshots []*model.Snapshot
	releases := releaseSet{}
	for at := range rapid.IntRange(1, 12).Draw(t, "frames") {
		for _, name := range rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 0, 3).Draw(t, "changed") {
			if rapid.IntRange(0, 5).Draw(t, "deleted") == 5 {
				delete(releases, canary(name))
				continue
			}
			before, next := releases.orEmpty(canary(name)), release(name)
			drop := []int{rapid.IntRange(0, 4).Draw(t, "dropped")}
			next.Changes = delta[model.Change]{drop, []model.Change{{At: second(at), New: rapid.String().Draw(t, "value")}}}.apply(slices.Clone(before.Changes))
			next.Events = delta[*model.Event]{drop, []*model.Event{{Count: at}}}.apply(slices.Clone(before.Events))
			next.Samples = delta[model.Sample]{drop, []model.Sample{{Share: model.Known(float64(at % 2))}}}.apply(slices.Clone(before.Samples))
			releases[next.ID()] = next
		}
		snapshots = append(snapshots, releases.snapshot(frame{Snapshot: *snapshot(at)}))
	}
	return snapshots
}
