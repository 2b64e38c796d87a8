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
		next, fallback := -1, -1
		for i, t := range tasks {
			if done[i] || slices.ContainsFunc(t.Needs, pending) {
				continue
			}
			if !slices.ContainsFunc(t.Prefers, pending) {
				next = i
				break
			}
			// A preference gives way only if what it waits for waits for it.
			if fallback < 0 || !waitsForItself(tasks, done, fallback) {
				fallback = i
			}
		}
		if next < 0 {
			next = fallback
		}
		if next < 0 {
			return nil, cycle(tasks, done)
		}
		done[next], order = true, append(order, next)
	}
	return order, nil
}

func waitsForItself(tasks []Task, done []bool, task int) bool {
	seen := slices.Clone(done)
	for queue := []int{task}; len(queue) > 0; queue = queue[1:] {
		for _, before := range slices.Concat(tasks[queue[0]].Needs, tasks[queue[0]].Prefers) {
			if !seen[before] {
				seen[before], queue = true, append(queue, before)
			}
		}
	}
	return seen[task]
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
