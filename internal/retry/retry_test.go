package retry

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"
)

func TestDelaysGrowUpToTheLongest(t *testing.T) {
	for growth, want := range map[Growth][]int{
		Linear:        {2, 4, 6, 8, 10, 11},
		Doubling:      {2, 4, 8, 11, 11, 11},
		TenthOfOutage: {2, 3, 6, 9, 11, 11},
	} {
		policy := Policy{First: 2 * time.Second, Longest: 11 * time.Second, Growth: growth}
		var streak Streak
		var got []int
		for n := range len(want) {
			streak.Fail(time.Unix(int64(30*n), 0))
			got = append(got, int(policy.Delay(streak).Seconds()))
		}
		if !slices.Equal(got, want) {
			t.Errorf("growth %d gives %v seconds, want %v", growth, got, want)
		}
		streak.Reset()
		streak.Fail(time.Unix(1000, 0))
		if delay := policy.Delay(streak); delay != policy.First {
			t.Errorf("growth %d gives %s after a reset", growth, delay)
		}
	}
}

func TestLongStreakDoesNotOverflow(t *testing.T) {
	policy := Policy{First: time.Second, Longest: time.Hour, Growth: Doubling}
	if delay := policy.Delay(Streak{Failures: 1 << 30}); delay != time.Hour {
		t.Errorf("the delay is %s", delay)
	}
}

func TestWaitEndsWithItsContext(t *testing.T) {
	if err := Wait(t.Context(), 0); err != nil {
		t.Error(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Wait(ctx, time.Hour); !errors.Is(err, context.Canceled) {
		t.Errorf("Wait returns %v", err)
	}
}
