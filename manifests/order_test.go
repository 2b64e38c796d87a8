package manifests

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/dimp/dimp/internal/testkit/seeded"
)

func TestMain(m *testing.M) {
	seeded.Fix()
	m.Run()
}

func TestOrder(t *testing.T) {
	for want, tasks := range map[string][]Task{
		"[0 1 2]": {{}, {}, {}},
		"[1 2 0]": {{Prefers: []int{2}}, {}, {}},
		"[1 0]":   {{Needs: []int{1}}, {Prefers: []int{0}}},
		// 0 must give up preferring 1, but need not give up preferring 3.
		"[2 3 0 1]": {{Prefers: []int{1, 3}}, {Needs: []int{0}}, {Prefers: []int{3}}, {Needs: []int{2}}},
	} {
		if order, err := Order(tasks); fmt.Sprint(order) != want || err != nil {
			t.Errorf("got %v, %v, want %s", order, err, want)
		}
	}
	for want, tasks := range map[string][]Task{
		"cycle: a needs a;": {{Name: "a", Needs: []int{0}}},
		"cycle: b needs c needs b;": {
			{Name: "a", Needs: []int{1}}, {Name: "b", Needs: []int{2}}, {Name: "c", Needs: []int{1}}, {Prefers: []int{1}},
		},
	} {
		_, err := Order(tasks)
		refused(t, "a cycle", err, want)
	}
}

// waits reports, for each two tasks, whether edges lead from one to the other.
func waits(tasks []Task, edges func(Task) []int) (reach [8][8]bool) {
	for i, t := range tasks {
		for _, j := range edges(t) {
			reach[i][j] = true
		}
	}
	for k := range tasks {
		for i := range tasks {
			for j := range tasks {
				reach[i][j] = reach[i][j] || reach[i][k] && reach[k][j]
			}
		}
	}
	return reach
}

func TestOrderKeepsEveryNeedAndEveryPreferenceItCan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tasks := make([]Task, rapid.IntRange(1, 8).Draw(t, "tasks"))
		anyTask := rapid.IntRange(0, len(tasks)-1)
		for range rapid.IntRange(0, 16).Draw(t, "edges") {
			if task, before := &tasks[anyTask.Draw(t, "task")], anyTask.Draw(t, "before"); rapid.IntRange(0, 4).Draw(t, "kind") == 4 {
				task.Needs = append(task.Needs, before)
			} else {
				task.Prefers = append(task.Prefers, before)
			}
		}
		needs, cyclic := waits(tasks, func(t Task) []int { return t.Needs }), false
		for i := range tasks {
			cyclic = cyclic || needs[i][i]
		}
		order, err := Order(tasks)
		if cyclic != (err != nil) || err == nil && len(order) != len(tasks) {
			t.Fatalf("%v gives %v, %v", tasks, order, err)
		}
		either := waits(tasks, func(t Task) []int { return slices.Concat(t.Needs, t.Prefers) })
		for at, i := range order {
			for _, later := range order[at+1:] {
				if later == i || needs[i][later] || slices.Contains(tasks[i].Prefers, later) && !either[later][i] {
					t.Fatalf("%v gives %v, with %d before %d", tasks, order, i, later)
				}
			}
		}
	})
}
