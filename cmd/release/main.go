// Command release builds Portico's archives, with checksums and third-party
// licences. Run it from the top of the repository, as `task release` does.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const allTargets = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64"

func main() {
	version := flag.String("version", "dev", "version to stamp in")
	out := flag.String("out", "dist", "folder to write to")
	targets := flag.String("targets", allTargets, "systems to build for")
	flag.Parse()
	if err := release(*version, *out, strings.Split(*targets, ",")); err != nil {
		log.Fatal(err)
	}
}

func release(version, out string, targets []string) error {
	if err := os.MkdirAll(out, 0o750); err != nil {
		return err
	}
	var checksums strings.Builder
	for _, name := range targets {
		system, architecture, _ := strings.Cut(name, "/")
		file, archive, err := target{system, architecture}.pack(version)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if err := os.WriteFile(filepath.Join(out, file), archive, 0o600); err != nil {
			return err
		}
		fmt.Println(filepath.Join(out, file))
		fmt.Fprintf(&checksums, "%x  %s\n", sha256.Sum256(archive), file)
	}
	return os.WriteFile(filepath.Join(out, "checksums.txt"), []byte(checksums.String()), 0o600)
}

type target struct{ system, architecture string }

// pack returns the name and the bytes of the target's archive.
func (t target) pack(version string) (string, []byte, error) {
	stage, err := os.MkdirTemp("", "portico-release")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(stage)
	if err := t.stage(stage, version); err != nil {
		return "", nil, err
	}
	name := fmt.Sprintf("portico_%s_%s_%s", version, t.system, t.architecture)
	if t.system == "windows" {
		archive, err := zipOf(os.DirFS(stage))
		return name + ".zip", archive, err
	}
	archive, err := tarballOf(os.DirFS(stage))
	return name + ".tar.gz", archive, err
}

func (t target) stage(dir, version string) error {
	if _, err := t.goCommand("build", "-trimpath", "-ldflags=-s -w -X main.version="+version, "-o", dir, "./cmd/portico"); err != nil {
		return err
	}
	licences, err := t.licences()
	if err != nil {
		return err
	}
	readme, err := os.ReadFile("README.md")
	if err != nil {
		return err
	}
	for name, content := range map[string][]byte{"THIRD_PARTY_LICENSES.txt": licences, "README.md": readme} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o644); err != nil { //nolint:gosec // For everyone to read.
			return err
		}
	}
	return os.CopyFS(filepath.Join(dir, "docs"), os.DirFS("docs"))
}

func (t target) goCommand(args ...string) (string, error) {
	command := exec.Command("go", args...)
	command.Env = append(os.Environ(), "GOOS="+t.system, "GOARCH="+t.architecture, "CGO_ENABLED=0")
	command.Stderr = os.Stderr
	output, err := command.Output()
	return strings.TrimSpace(string(output)), err
}

func tarballOf(files fs.FS) ([]byte, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	err := errors.Join(archive.AddFS(files), archive.Close(), compressor.Close())
	return packed.Bytes(), err
}

func zipOf(files fs.FS) ([]byte, error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	err := errors.Join(archive.AddFS(files), archive.Close())
	return packed.Bytes(), err
}
