package manifests

import (
	"fmt"
	"slices"
	"strings"
)

// Task is a file, or files that run as one.
type Task struct {
	Name string
	// Needs holds the positions of the tasks that the manifest puts before it.
	Needs []int
	// Prefers holds those that should come before it, where Needs allow.
	Prefers []int
}

// Order returns the positions of the tasks in the order to run them: Needs
// first, then Prefers, then the order given. It refuses a cycle of Needs.
func Order(tasks []Task) ([]int, error) {
	done := make([]bool, len(tasks))
	pending := func(i int) bool { return !done[i] }
	var order []int
	for len(order) < len(tasks) {
		next, ready := -1, []int(nil)
		for i, t := range tasks {
			if done[i] || slices.ContainsFunc(t.Needs, pending) {
				continue
			}
			if !slices.ContainsFunc(t.Prefers, pending) {
				next = i
				break
			}
			ready = append(ready, i)
		}
		if next < 0 && len(ready) == 0 {
			return nil, cycle(tasks, done)
		} else if next < 0 {
			next = givesWay(tasks, done, ready)
		}
		done[next], order = true, append(order, next)
	}
	return order, nil
}

// givesWay picks the first ready task that prefers only tasks which wait for it.
func givesWay(tasks []Task, done []bool, ready []int) int {
	waiting := make([][]int, len(tasks))
	for i, t := range tasks {
		for _, before := range slices.Concat(t.Needs, t.Prefers) {
			waiting[before] = append(waiting[before], i)
		}
	}
	for _, task := range ready {
		seen := slices.Clone(done)
		for queue := []int{task}; len(queue) > 0; queue = queue[1:] {
			for _, after := range waiting[queue[0]] {
				if !seen[after] {
					seen[after], queue = true, append(queue, after)
				}
			}
		}
		if !slices.ContainsFunc(tasks[task].Prefers, func(i int) bool { return !seen[i] }) {
			return task
		}
	}
	return ready[0] // a cycle of Needs lies ahead
}

// cycle names a cycle among tasks that all need another.
func cycle(tasks []Task, done []bool) error {
	walk := []int{slices.Index(done, false)}
	for {
		needs := tasks[walk[len(walk)-1]].Needs
		next := needs[slices.IndexFunc(needs, func(i int) bool { return !done[i] })]
		if start := slices.Index(walk, next); start >= 0 {
			var names []string
			for _, i := range append(walk[start:], next) {
				names = append(names, tasks[i].Name)
			}
			return fmt.Errorf("the manifest's dependencies form a cycle: %s; take one of them out", strings.Join(names, " needs "))
		}
		walk = append(walk, next)
	}
}
