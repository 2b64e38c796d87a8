package settings

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/dimp/dimp/internal/links/all"
)

// isolate gives a test an empty working folder and home, and no DIMP_* variable.
func isolate(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("HOME", "/home/till")
	t.Setenv("XDG_STATE_HOME", "")
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "DIMP_") {
			t.Setenv(name, "")
		}
	}
}

func save(t *testing.T, name, text string) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func load(args ...string) (*Settings, error) {
	s := New(all.Links()...)
	if err := s.Flags().Parse(args); err != nil {
		return s, err
	}
	return s, s.Load()
}

// expect checks settings, given as name=value.
func expect(t *testing.T, args []string, wanted ...string) {
	t.Helper()
	s, err := load(args...)
	if err != nil {
		t.Fatal(err)
	}
	for _, setting := range wanted {
		name, want, _ := strings.Cut(setting, "=")
		if got := s.Flags().Lookup(name).Value.String(); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func TestFlagThenVariableThenFile(t *testing.T) {
	isolate(t)
	save(t, "dimp.yaml", "store_id: 1\nbatch_size: 1\nitem_batch_size: 1\nstrict: true\njson: true\n")
	t.Setenv("DIMP_STORE_ID", "2")
	t.Setenv("DIMP_BATCH_SIZE", "2\r")
	t.Setenv("DIMP_JSON", "false")
	expect(t, []string{"--store-id=3", "--strict=false"},
		"store-id=3", "strict=false", "batch-size=2", "json=false", "item-batch-size=1", "locale=en")
}

func TestWhereTheFileIs(t *testing.T) {
	isolate(t)
	for _, name := range []string{filepath.Join(os.Getenv("XDG_CONFIG_HOME"), "dimp", "dimp.yaml"), "dimp.yml", "dimp.yaml"} {
		save(t, name, "db: "+name)
		expect(t, nil, "db="+name)
	}
	save(t, "variable.yaml", "db: variable")
	save(t, "flag.yaml", "db: flag")
	t.Setenv("DIMP_CONFIG", "variable.yaml")
	expect(t, nil, "db=variable")
	expect(t, []string{"--config", "flag.yaml"}, "db=flag")
	if _, err := load("--config", "missing.yaml"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "store_id: 04241\nbatch_size: 0100\nrole: central\ntime_zone: America/Chicago\nmax_image_size: 1.5MiB\n"
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(with("\n", "\r\n"))
	for name, text := range map[string]string{
		"clean":            clean,
		"BOM and CRLF":     "\ufeff" + with("\n", "\r\n"),
		"UTF-16":           utf16,
		"letter case":      with("store_id", "Store-ID", "central", "Central"),
		"quoted":           with("04241", `"04241"`),
		"comments":         with("\n", " # why\n\n# more\n") + "locale:\n",
		"ruled into parts": "---\n" + with("\n", "\n---\n"),
	} {
		t.Run(name, func(t *testing.T) {
			isolate(t)
			save(t, "dimp.yaml", text)
			expect(t, nil, "store-id=04241", "batch-size=100", "role=central",
				"time-zone=America/Chicago", "max-image-size=1.5 MiB", "locale=en")
		})
	}
}

func TestPairsInEachSpelling(t *testing.T) {
	isolate(t)
	for _, text := range []string{
		"fbdi_parameters: ledger=02001,source=Store Sales",
		"fbdi_parameters: Source = Store Sales, Ledger = 02001,",
		"fbdi_parameters:\n  source: Store Sales\n  ledger: 02001",
	} {
		save(t, "dimp.yaml", text)
		expect(t, nil, "fbdi-parameters=ledger=02001,source=Store Sales", "fbdi-accounts=")
	}
	for _, text := range []string{"ledger", "ledger=1;source=2", "ledger=1,Ledger=2", "=1"} {
		if _, err := load("--fbdi-parameters", text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestPathsAndEmptyValues(t *testing.T) {
	isolate(t)
	for text, want := range map[string]string{
		"# nothing":         "data-dir=/home/till/.local/state/dimp",
		"data_dir: ~/dimp":  "data-dir=/home/till/dimp",
		"data_dir: data":    "data-dir=etc/data",
		"data_dir: /srv/01": "data-dir=/srv/01",
		`time_zone: ""`:     "time-zone=",
	} {
		save(t, "etc/dimp.yaml", text)
		expect(t, []string{"--config=etc/dimp.yaml"}, want)
	}
	save(t, "etc/dimp.yaml", "data_dir: data")
	expect(t, []string{"--config=etc/dimp.yaml", "--data-dir=here"}, "data-dir=here")
	save(t, "dimp.yaml", "")
	t.Setenv("XDG_STATE_HOME", "/state")
	expect(t, nil, "data-dir=/state/dimp")
}

func TestMistakesAreNamed(t *testing.T) {
	isolate(t)
	for text, want := range map[string]string{
		"\nstoreid: 1":             "dimp.yaml line 2: storeid is not a setting; did you mean store_id?",
		"store: 1":                 "did you mean store_id?",
		"timezone: UTC":            "did you mean time_zone?",
		"batchSize: 1\nconfig: a":  "did you mean batch_size?\ndimp.yaml line 2: config is not a setting",
		"role: store\nrole: store": "line 2: role is set twice",
		"store_id: [1, 2]":         "store_id must be a single value",
		"store_id:04241":           "line 1 is not a name, a colon, a space and a value",
		"db: a\n\trole: store":     `dimp.yaml must hold lines such as "store_id: 04241"`,
		"store_id: 123456":         "at most 5 characters",
		"batch_size: 1,000":        `batch_size is "1,000"; it must be a whole number`,
		"batch_size: -1":           "it must be a whole number",
		"max_image_size: 1,5 GB":   "it must be a size",
		"strict: maybe":            "it must be true or false",
		"on_error: skip":           "it must be batch or record",
		"time_zone: Central":       "it must be a zone such as America/Chicago",
		"locale: english":          "it must be a language such as en",
		"xsd_dir: nowhere":         "which is not a folder",
	} {
		save(t, "dimp.yaml", text)
		if _, err := load(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
	save(t, "dimp.yaml", "")
	t.Setenv("DIMP_ROLE", "till")
	if _, err := load(); err == nil || err.Error() != `DIMP_ROLE is "till"; it must be store or central` {
		t.Errorf("a bad variable gives %v", err)
	}
}

func TestAVariableThatIsNearlyASettingIsRefused(t *testing.T) {
	isolate(t)
	t.Setenv("DIMP_STORE", "a script's own")
	if _, err := load(); err != nil {
		t.Error(err)
	}
	t.Setenv("DIMP_FBDI_ONE", "true")
	if _, err := load(); err == nil || !strings.Contains(err.Error(), "DIMP_FBDI_ONE is not a setting") {
		t.Error(err)
	}
}
