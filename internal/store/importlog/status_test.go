package importlog

import "testing"

func TestAnImportHasTheGravestStatusOfItsFiles(t *testing.T) {
	for _, test := range []struct {
		files []Status
		want  Status
	}{
		{nil, Processed},
		{[]Status{Skipped, Undone, Running}, Processed},
		{[]Status{Processed, Undone, Discarded}, Discarded},
		{[]Status{Discarded, Partial}, Partial},
		{[]Status{Partial, Blocked}, Blocked},
		{[]Status{Blocked, Held}, Held},
		{[]Status{Held, Failed}, Failed},
	} {
		i := &Import{}
		for _, status := range test.files {
			i.Files = append(i.Files, &File{Status: status})
		}
		if got := StatusOf(i); got != test.want {
			t.Errorf("with files that are %v it is %s, want %s", test.files, got, test.want)
		}
		i.Errors = []Message{{Message: "the bundle cannot be read"}}
		if got := StatusOf(i); got != Failed {
			t.Errorf("with an error and files that are %v it is %s", test.files, got)
		}
	}
}
