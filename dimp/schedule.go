package dimp

import (
	"fmt"
	"slices"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/manifests"
)

// task is a file, or the Kill And Fill files of one type, which are one fill.
type task struct {
	typ     dto.Type // "" for a file that is skipped
	fill    bool
	sources []*source
	after   []*task // what it depends on, by the manifest or by type
}

// name is that of the task's first file, which stands for all of them.
func (t *task) name() string { return t.sources[0].Name }

func (t *task) size() (total int64) {
	for _, s := range t.sources {
		total += s.Size
	}
	return total
}

// kind returns a file with the task's type and feed method.
func (t *task) kind() *File {
	if t.fill {
		return &File{Type: string(t.typ), FillType: string(dto.KillAndFill)}
	}
	return &File{Type: string(t.typ), FillType: string(t.sources[0].method())}
}

// schedule groups the files into tasks, and puts those in order.
func (b *bundle) schedule(sources []*source) error {
	tasks, taskOf := group(sources)
	nodes := make([]manifests.Task, len(tasks))
	for i, t := range tasks {
		node := &nodes[i]
		node.Name = t.name()
		for _, s := range t.sources {
			for _, name := range s.After {
				switch j := taskOf[name]; {
				case j == i && name != s.Name: // within a fill
				case t.fill && tasks[j].typ == t.typ && j != i:
					b.Warnings = append(b.Warnings, fmt.Sprintf("the manifest puts %s after %s, but a Kill And Fill runs first in its type, or it would erase the other file's work", s.Name, name))
				default:
					node.Needs = append(node.Needs, j)
				}
			}
		}
		for j, other := range tasks {
			switch first := t.sources[0]; {
			case t.typ == "" || i == j:
			case other.typ == t.typ && other.fill:
				node.Needs = append(node.Needs, j)
			case slices.Contains(first.feed.After, other.typ), other.typ == t.typ && first.feed.Amends() && !other.sources[0].feed.Amends():
				node.Prefers = append(node.Prefers, j)
			}
		}
	}
	order, err := manifests.Order(nodes)
	if err != nil {
		return err
	}
	for _, i := range order {
		for _, j := range slices.Concat(nodes[i].Needs, nodes[i].Prefers) {
			tasks[i].after = append(tasks[i].after, tasks[j])
		}
		b.tasks = append(b.tasks, tasks[i])
		if err := tasks[i].orderSources(); err != nil {
			return err
		}
	}
	return nil
}

// group returns the tasks in the manifest's order, and each file's task by name.
func group(sources []*source) (tasks []*task, taskOf map[string]int) {
	filled := map[dto.Type]bool{}
	for _, s := range sources {
		if s.method() == dto.KillAndFill {
			filled[s.feed.Type] = true
		}
	}
	taskOf = map[string]int{}
	for _, s := range sources {
		t := &task{}
		if s.skip == "" {
			// A file whose header cannot be read may be part of the fill. Without
			// it the fill would delete all that it holds.
			t.typ = s.feed.Type
			t.fill = s.method() == dto.KillAndFill || s.method() == "" && filled[t.typ]
		}
		i := slices.IndexFunc(tasks, func(other *task) bool { return t.fill && other.fill && other.typ == t.typ })
		if i < 0 {
			i, tasks = len(tasks), append(tasks, t)
		}
		tasks[i].sources, taskOf[s.Name] = append(tasks[i].sources, s), i
	}
	return tasks, taskOf
}

// orderSources orders the files of a fill, in which later fields win.
func (t *task) orderSources() error {
	nodes := make([]manifests.Task, len(t.sources))
	position := map[string]int{}
	for i, s := range t.sources {
		position[s.Name] = i
	}
	for i, s := range t.sources {
		nodes[i].Name = s.Name
		for _, name := range s.After {
			if j, within := position[name]; within {
				nodes[i].Needs = append(nodes[i].Needs, j)
			}
		}
	}
	order, err := manifests.Order(nodes)
	unordered := slices.Clone(t.sources)
	for i, from := range order {
		t.sources[i] = unordered[from]
	}
	return err
}
