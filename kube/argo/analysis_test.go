package argo_test

import (
	"fmt"
	"testing"

	"github.com/signalbox-console/signalbox/model"
)

func TestAMeasurementIsShownBesideItsLimit(t *testing.T) {
	for _, tc := range []struct {
		condition, value, want string
		fails                  bool
	}{
		{"successCondition: 'result[0] >= 0.95'", "[0.99]", "0.99 ≥ 0.95", false},
		{"successCondition: 'result[0] >= 0.95'", "[0.9]", "0.9 ≥ 0.95", true},
		{"successCondition: 'asFloat(result)<=500'", "620", "620 ≤ 500", true},
		{"failureCondition: 'result > 5'", "5", "5 ≤ 5", false},
		{"failureCondition: 'result <= -1'", "-2", "-2 above -1", true},
		{"successCondition: 'isNaN(result) || result > 1'", "2", "2 isNaN(result) || result > 1", false},
		{"failureCondition: 'len(result) == 0'", "[]", "? not len(result) == 0", false},
		{`successCondition: 'result.token == "hunter2"'`, "1", "1 ", false},
		{"count: 1", "1", "1 ", false},
	} {
		check := measured(t, tc.condition, tc.value)
		want(t, tc.condition, fmt.Sprint(model.Number(check.Value), " ", check.Limit.Text(), " ", check.Fails()), fmt.Sprint(tc.want, " ", tc.fails))
	}
}

func TestAValueAtAStrictLimitFails(t *testing.T) {
	for _, condition := range []string{"successCondition: 'result < 1'", "failureCondition: 'result >= 1'"} {
		if check := measured(t, condition, "1"); !check.Fails() {
			t.Errorf("with %s, the controller fails %s", condition, check.Text())
		}
	}
}

func measured(t *testing.T, condition, value string) model.Check {
	return fixture{status: updating, others: []string{fmt.Sprintf(`{kind: AnalysisRun, metadata: {name: a, labels: {rollouts-pod-template-hash: new}, %s},
		spec: {metrics: [{name: rate, %s}, {name: other, successCondition: result > 7}]},
		status: {metricResults: [{name: rate, measurements: [{value: %q}]}]}}`, owned, condition, value)}}.release(t).MetricChecks()[0]
}
