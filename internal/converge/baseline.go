package converge

//go:generate protoc --go_out=. --go_opt=paths=source_relative baseline.proto

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/compile"
	"github.com/brine-cm/brine/internal/host"
)

const magic = "brine baseline 1\n"

// baseline is each state as it last succeeded on this minion, by tag.
type baseline struct {
	entries  map[string]*Entry
	triggers triggers
}

// update reads the baseline in dir, lets change alter it, and saves it if it
// differs. It takes in first what the runs that died have left in their logs.
func update(dir string, change func(*baseline)) (*baseline, error) {
	lock, err := host.LockFile(filepath.Join(dir, "lock"), syscall.LOCK_EX)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	path := filepath.Join(dir, "states")
	before, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	b, err := parseBaseline(before)
	if err != nil {
		return nil, fmt.Errorf("%s %w; delete it to start again from no baseline", path, err)
	}
	dead, err := b.absorbDeadLogs(dir)
	if err != nil || change == nil && len(dead) == 0 {
		return b, err
	}
	if change != nil {
		change(b)
	}
	after, err := b.encode()
	if err == nil && !bytes.Equal(before, after) {
		if err = host.Open().WriteFile(path, bytes.NewReader(after), host.Attributes{Perm: new(host.Perm(0o600))}); err == nil {
			err = host.SyncDir(dir)
		}
	}
	for _, log := range dead {
		if err == nil {
			err = os.Remove(log)
		}
	}
	return b, err
}

func parseBaseline(data []byte) (*baseline, error) {
	var stored Baseline
	if body, ok := bytes.CutPrefix(data, []byte(magic)); len(data) > 0 && (!ok || proto.Unmarshal(body, &stored) != nil) {
		return nil, errors.New("is damaged, or is from a newer release")
	}
	b := &baseline{make(map[string]*Entry, len(stored.GetEntries())), triggers{}}
	for _, entry := range stored.GetEntries() {
		b.entries[string(entry.GetTag())] = entry
	}
	for _, owed := range stored.GetTriggers() {
		b.triggers[trigger{string(owed.GetTag()), compile.Kind(owed.GetKind())}] = true
	}
	return b, nil
}

func (b *baseline) encode() ([]byte, error) {
	var stored Baseline
	for _, tag := range slices.Sorted(maps.Keys(b.entries)) {
		stored.Entries = append(stored.Entries, b.entries[tag])
	}
	for owed := range b.triggers {
		stored.Triggers = append(stored.Triggers, &Trigger{Tag: []byte(owed.tag), Kind: string(owed.kind)})
	}
	slices.SortFunc(stored.Triggers, func(a, b *Trigger) int {
		return cmp.Or(bytes.Compare(a.GetTag(), b.GetTag()), cmp.Compare(a.GetKind(), b.GetKind()))
	})
	return proto.MarshalOptions{Deterministic: true}.MarshalAppend([]byte(magic), &stored)
}

// failure returns why the baseline is behind, or "" if no state of the highstate has failed.
func (b *baseline) failure() (first string) {
	for _, entry := range b.entries {
		if line := entry.GetFailure(); entry.GetAssigned() && line != "" && (first == "" || precedes(line, first)) {
			first = line
		}
	}
	return first
}

// precedes puts a state that failed by itself before those that failed because of it.
func precedes(a, b string) bool {
	const blocked = "One or more requisite failed"
	if followsA, followsB := strings.Contains(a, blocked), strings.Contains(b, blocked); followsA != followsB {
		return followsB
	}
	return a < b
}
