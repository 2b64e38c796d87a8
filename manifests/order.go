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
	var order []int
	for len(order) < len(tasks) {
		next, ok := nextTask(tasks, done)
		if !ok {
			return nil, cycleError(tasks, done)
		}
		done[next] = true
		order = append(order, next)
	}
	return order, nil
}

// nextTask picks the task to run next. ok is false if each one left needs another that is left.
func nextTask(tasks []Task, done []bool) (next int, ok bool) {
	pending := func(i int) bool { return !done[i] }
	var ready []int // tasks whose Needs are done, but not their Prefers
	for i, t := range tasks {
		if done[i] || slices.ContainsFunc(t.Needs, pending) {
			continue
		}
		if !slices.ContainsFunc(t.Prefers, pending) {
			return i, true
		}
		ready = append(ready, i)
	}
	if len(ready) == 0 {
		return 0, false
	}
	return overrulePreference(tasks, done, ready), true
}

// overrulePreference picks a task to run although it prefers to follow others. That is the
// first whose wish cannot be met anyway, because all of those others wait for it in turn.
func overrulePreference(tasks []Task, done []bool, ready []int) int {
	followers := make([][]int, len(tasks)) // for each task, those that need or prefer it
	for i, t := range tasks {
		for _, before := range slices.Concat(t.Needs, t.Prefers) {
			followers[before] = append(followers[before], i)
		}
	}
	for _, task := range ready {
		settled := doneOrWaitingFor(task, followers, done)
		couldRunFirst := func(i int) bool { return !settled[i] }
		if !slices.ContainsFunc(tasks[task].Prefers, couldRunFirst) {
			return task
		}
	}
	return ready[0] // a cycle of Needs lies ahead, and Order will refuse it
}

// doneOrWaitingFor marks the tasks that are done, and those that wait for a task, directly or not.
func doneOrWaitingFor(task int, followers [][]int, done []bool) []bool {
	marked := slices.Clone(done)
	queue := []int{task}
	for len(queue) > 0 {
		first := queue[0]
		queue = queue[1:]
		for _, follower := range followers[first] {
			if !marked[follower] {
				marked[follower] = true
				queue = append(queue, follower)
			}
		}
	}
	return marked
}

// cycleError names a cycle. Each task that is left needs another, so a walk along Needs
// must come back to a task that it has passed.
func cycleError(tasks []Task, done []bool) error {
	pending := func(i int) bool { return !done[i] }
	var walk []int
	current := slices.Index(done, false)
	for !slices.Contains(walk, current) {
		walk = append(walk, current)
		needs := tasks[current].Needs
		current = needs[slices.IndexFunc(needs, pending)]
	}
	var names []string
	for _, i := range walk[slices.Index(walk, current):] {
		names = append(names, tasks[i].Name)
	}
	names = append(names, tasks[current].Name)
	return fmt.Errorf("the manifest's dependencies form a cycle: %s; take one of them out", strings.Join(names, " needs "))
}
