package scenario

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
)

// Seeds are those of SIGNALBOX_SEEDS, as in "7,20-29"; the first many under SIGNALBOX_CONFORMANCE;
// and otherwise few.
func Seeds(t *testing.T, few []int, many int) (chosen []int) {
	t.Helper()
	listed := os.Getenv("SIGNALBOX_SEEDS")
	if listed == "" && os.Getenv("SIGNALBOX_CONFORMANCE") == "" {
		return few
	}
	if listed == "" {
		listed = fmt.Sprint("0-", many-1)
	}
	for span := range strings.SplitSeq(listed, ",") {
		bounds := strings.Split(span, "-")
		first, err := strconv.Atoi(bounds[0])
		last, lastErr := strconv.Atoi(bounds[len(bounds)-1])
		if err != nil || lastErr != nil {
			t.Fatalf("SIGNALBOX_SEEDS has %q, which is neither a seed nor a range", span)
		}
		for seed := first; seed <= last; seed++ {
			chosen = append(chosen, seed)
		}
	}
	return chosen
}
