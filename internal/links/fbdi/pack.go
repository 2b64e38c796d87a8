package fbdi

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zip"
)

// compressionLevel is low, since lines that are mostly commas shrink well at any level.
const compressionLevel = 2

// pack writes a run's files into the work folder, and notes them in r. They are its packages,
// which are zips, and then a list file that names the CSV files in those.
func (s *sender) pack(ctx context.Context, r *Run, inputs []input) error {
	inputsPerPackage := 1
	if s.OneZip {
		inputsPerPackage = len(inputs)
	}
	stem := s.layout.Name + "_" + r.stamp()
	var list strings.Builder
	for group := range slices.Chunk(inputs, inputsPerPackage) {
		name := fmt.Sprintf("%s_%d.zip", stem, len(r.Files)+1)
		lines, err := s.layout.writePackage(ctx, filepath.Join(s.workDir, name), group)
		if err != nil {
			return err
		}
		for i := range group {
			list.WriteString(name + "/" + s.layout.csvName(i) + "\n")
		}
		r.Files = append(r.Files, name)
		r.Lines += lines
	}
	listName := stem + ".lst"
	r.Files = append(r.Files, listName)
	return os.WriteFile(filepath.Join(s.workDir, listName), []byte(list.String()), 0o600)
}

// csvName names a package's CSV files, counting from 0.
func (l *layout) csvName(i int) string {
	if i == 0 {
		return l.Name + ".csv"
	}
	return fmt.Sprintf("%s_%d.csv", l.Name, i+1)
}

// writePackage writes a zip with a CSV file for each input, and a .properties file that
// lists the import jobs to run. It returns how many lines the CSV files have.
func (l *layout) writePackage(ctx context.Context, path string, inputs []input) (lines int, err error) {
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	archive := zip.NewWriter(file)
	archive.RegisterCompressor(zip.Deflate, func(to io.Writer) (io.WriteCloser, error) {
		return flate.NewWriter(to, compressionLevel)
	})
	var jobs []string
	for i, in := range inputs {
		entry, err := addEntry(archive, l.csvName(i))
		if err != nil {
			return 0, err
		}
		converted, err := in.convert(ctx, l, entry)
		if err != nil {
			return 0, err
		}
		lines += converted.lines
		for _, parameters := range converted.jobs {
			job := l.Package + "," + l.Job + "," + l.Name + parameters + "\n"
			if !slices.Contains(jobs, job) {
				jobs = append(jobs, job)
			}
		}
	}
	properties, err := addEntry(archive, l.Name+".properties")
	if err != nil {
		return 0, err
	}
	if _, err := io.WriteString(properties, strings.Join(jobs, "")); err != nil {
		return 0, err
	}
	if err := archive.Close(); err != nil {
		return 0, err
	}
	return lines, file.Close()
}

func addEntry(archive *zip.Writer, name string) (io.Writer, error) {
	return archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()})
}
