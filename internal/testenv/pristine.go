package testenv

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// entry is a file or a folder of a new server's data.
type entry struct {
	name string
	info fs.FileInfo
	// content lacks its trailing zeros, which are most of the log.
	content []byte
}

// pristine is what initdb makes. It is kept in memory, so that no exit leaves it behind.
var pristine = sync.OnceValues(runInitdb)

// initialise gives a server its data. A process runs initdb only once, because that takes longer than most tests do.
func (p *Postgres) initialise() error {
	entries, err := pristine()
	if err != nil {
		return err
	}
	for _, e := range entries {
		path := filepath.Join(p.dir, e.name)
		if e.info.IsDir() {
			err = os.Mkdir(path, 0o700)
		} else {
			err = errors.Join(os.WriteFile(path, e.content, 0o600), os.Truncate(path, e.info.Size()))
		}
		if err := errors.Join(err, p.own(path)); err != nil {
			return err
		}
	}
	return nil
}

func runInitdb() (entries []entry, err error) {
	p := &Postgres{}
	defer func() { err = errors.Join(err, os.RemoveAll(p.dir)) }()
	if err := p.layOut(); err != nil {
		return nil, err
	}
	passwordFile := filepath.Join(p.dir, "password")
	if err := errors.Join(os.WriteFile(passwordFile, []byte(PostgresPassword), 0o600), p.own(passwordFile)); err != nil {
		return nil, err
	}
	output, err := p.command("initdb", "--pgdata=data", "--no-sync", "--no-locale", "--encoding=UTF8",
		"--username=brine", "--auth=scram-sha-256", "--pwfile=password").CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("initdb: %w\n%s", err, output)
	}
	folder := os.DirFS(p.dir)
	err = fs.WalkDir(folder, "data", func(name string, found fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		e := entry{name: name}
		if e.info, err = found.Info(); err == nil && !found.IsDir() {
			e.content, err = fs.ReadFile(folder, name)
			e.content = bytes.TrimRight(e.content, "\x00")
		}
		entries = append(entries, e)
		return err
	})
	return entries, err
}
