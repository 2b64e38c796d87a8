package dimp

import (
	"fmt"
	"slices"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/manifests"
)

// task is what runs as one: a single file, or all the Kill And Fill files of one type, which together
// replace it.
type task struct {
	typ     dto.Type // "" for a file that is skipped
	fill    bool     // it is a Kill And Fill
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

// kind returns a File that has only the task's type and feed method set.
func (t *task) kind() *File {
	if t.fill {
		return &File{Type: string(t.typ), FillType: string(dto.KillAndFill)}
	}
	return &File{Type: string(t.typ), FillType: string(t.sources[0].method())}
}

// schedule groups the files into tasks, and puts those in order.
func (b *bundle) schedule(sources []*source) error {
	tasks, taskOf := groupIntoTasks(sources)
	nodes := make([]manifests.Task, len(tasks))
	for i, t := range tasks {
		needs, prefers := t.dependenciesByType(tasks)
		nodes[i] = manifests.Task{
			Name:    t.name(),
			Needs:   append(b.dependenciesByManifest(t, tasks, taskOf), needs...),
			Prefers: prefers,
		}
	}
	order, err := manifests.Order(nodes)
	if err != nil {
		return err
	}
	for _, i := range order {
		t := tasks[i]
		for _, j := range slices.Concat(nodes[i].Needs, nodes[i].Prefers) {
			t.after = append(t.after, tasks[j])
		}
		b.tasks = append(b.tasks, t)
		if err := t.orderSources(); err != nil {
			return err
		}
	}
	return nil
}

// dependenciesByManifest returns the positions of the tasks that the manifest puts before t.
func (b *bundle) dependenciesByManifest(t *task, tasks []*task, taskOf map[string]int) []int {
	var needs []int
	for _, s := range t.sources {
		for _, name := range s.After {
			position := taskOf[name]
			other := tasks[position]
			switch {
			case other == t && name != s.Name:
				// Both files are in one fill, which orderSources puts in order.
			case other != t && t.fill && other.typ == t.typ:
				warning := fmt.Sprintf("the manifest puts %s after %s, but a Kill And Fill runs first in its type, "+
					"or it would erase the other file's work", s.Name, name)
				b.Warnings = append(b.Warnings, warning)
			default:
				needs = append(needs, position)
			}
		}
	}
	return needs
}

// dependenciesByType returns the positions of the tasks that come before t because of their
// types. The manifest can overrule those that t prefers, but not those that it needs.
func (t *task) dependenciesByType(tasks []*task) (needs, prefers []int) {
	if t.typ == "" {
		return nil, nil
	}
	feed := t.sources[0].feed
	for i, other := range tasks {
		if other == t {
			continue
		}
		sameType := other.typ == t.typ
		switch {
		case sameType && other.fill: // which would erase t's work if it ran later
			needs = append(needs, i)
		case sameType && feed.Amends() && !other.sources[0].feed.Amends(): // which may add the records that t amends
			prefers = append(prefers, i)
		case slices.Contains(feed.After, other.typ):
			prefers = append(prefers, i)
		}
	}
	return needs, prefers
}

// groupIntoTasks returns the tasks in the manifest's order, and for each file's name the position of its task.
func groupIntoTasks(sources []*source) (tasks []*task, taskOf map[string]int) {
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
			t.typ = s.feed.Type
			// A file whose header cannot be read may be part of its type's fill, so it joins the
			// fill and fails it. Otherwise the fill would delete every record that is in this file.
			unreadable := s.method() == ""
			t.fill = s.method() == dto.KillAndFill || (unreadable && filled[t.typ])
		}
		i := slices.IndexFunc(tasks, func(other *task) bool { return t.fill && other.fill && other.typ == t.typ })
		if i < 0 {
			i = len(tasks)
			tasks = append(tasks, t)
		}
		tasks[i].sources = append(tasks[i].sources, s)
		taskOf[s.Name] = i
	}
	return tasks, taskOf
}

// orderSources puts the files of a fill in the order that the manifest asks for. It matters when two
// files have the same record, since the later one's fields win.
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
	if err != nil {
		return err
	}
	unordered := slices.Clone(t.sources)
	for i, from := range order {
		t.sources[i] = unordered[from]
	}
	return nil
}
