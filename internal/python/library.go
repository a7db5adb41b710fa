package python

import (
	"embed"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
)

// library is Brine's own package named salt: the worker, and the parts of Salt's interface that extensions import.
//
//go:embed salt/*.py salt/*/*.py salt/*/*/*.py
var library embed.FS

func librarySources() (map[string]string, error) {
	sources := map[string]string{}
	return sources, fs.WalkDir(library, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := library.ReadFile(name)
		sources[name] = string(text)
		return err
	})
}

// libraryMessage is the first that a worker reads.
func libraryMessage() ([]byte, error) {
	sources, err := librarySources()
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(sources)
	return framed(body), err
}

// Home tells the library, outside a worker, which Brine to ask.
type Home struct {
	Binary    string `json:"binary"`
	Product   string `json:"product"`
	ConfigDir string `json:"config_dir"`
}

// WriteLibrary puts the package salt into dir, for users' own scripts.
func WriteLibrary(dir string, home Home) error {
	sources, err := librarySources()
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(home)
	if err != nil {
		return err
	}
	sources[HomeFile] = string(encoded)
	for name, text := range sources {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// HomeFile is in every folder that WriteLibrary has filled.
const HomeFile = "salt/_brine/home.json"
