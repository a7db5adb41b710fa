package file

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// backupStamp ends a backup's name, with an underscore in place of the dot.
const backupStamp = "Mon_Jan_02_15:04:05.000000_2006"

func backupDir(env *decl.Env, path string) string {
	return filepath.Join(env.Config.CacheDir, "file_backup", filepath.Dir(filepath.Clean(path)))
}

// backUp keeps a copy of a file in the minion's cache.
func backUp(w decl.Writer, path string) error {
	info, err := w.Stat(path)
	if err != nil {
		return err
	}
	dir := backupDir(w.Env, path)
	if err := w.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	name := filepath.Base(path) + "_" + strings.Replace(time.Now().Format(backupStamp), ".", "_", 1)
	return fileContent(w.Writer.Reader, path).writeTo(w.Writer, filepath.Join(dir, name), permsOf(info))
}

type backup struct {
	entry
	taken time.Time
}

// backupsOf lists a file's backups, newest first.
func backupsOf(h decl.Reader, path string) (found []backup, err error) {
	if path, err = absolute(h.Reader, path); err != nil {
		return nil, err
	}
	err = walk(h.Reader, backupDir(h.Env, path), func(e entry, _ int) (bool, error) {
		stamp, ok := strings.CutPrefix(filepath.Base(e.path), filepath.Base(path)+"_")
		if dot := strings.Index(backupStamp, "."); ok && len(stamp) == len(backupStamp) {
			if taken, err := time.Parse(backupStamp, stamp[:dot]+"."+stamp[dot+1:]); err == nil {
				found = append(found, backup{e, taken})
			}
		}
		return false, nil
	})
	slices.SortFunc(found, func(a, b backup) int { return b.taken.Compare(a.taken) })
	return found, err
}

type listBackupsArgs struct {
	fileArg
	Limit decl.Opt[int] `arg:"limit" doc:"The most backups to list."`
}

var listBackups = decl.Query[listBackupsArgs, *value.Map]{
	Name:   "file.list_backups",
	Doc:    "List the backups of a file, newest first.",
	Traits: decl.Traits{Aliases: []string{"file.list_backup"}},
	Run: func(_ context.Context, h decl.Reader, a listBackupsArgs) (*value.Map, error) {
		found, err := backupsOf(h, a.Path)
		listed := value.NewMap()
		for i, b := range found[:max(0, min(len(found), a.Limit.Or(len(found))))] {
			listed.SetKey(value.Int(i), value.MapOf(
				"Backup Time", b.taken.Format("Mon Jan 02 2006 15:04:05.000000"), "Location", b.path, "Size", b.Size))
		}
		return listed, err
	},
}

type backupArgs struct {
	fileArg
	ID int `arg:"backup_id,required" doc:"The backup's number in file.list_backups."`
}

// withBackup reports a missing backup as a result, as Salt does.
func withBackup(w decl.Writer, a backupArgs, act func(backup) (string, error)) (*value.Map, error) {
	found, err := backupsOf(w.Reader(), a.Path)
	if a.ID < 0 || a.ID >= len(found) {
		return value.MapOf("result", false, "comment", fmt.Sprintf("backup_id '%d' does not exist for %s", a.ID, a.Path)), err
	}
	comment, err := act(found[a.ID])
	return value.MapOf("result", true, "comment", comment), err
}

var restoreBackup = decl.Action[backupArgs, *value.Map]{
	Name: "file.restore_backup",
	Doc:  "Put a backup in the place of a file, which is itself backed up first.",
	Run: func(_ context.Context, w decl.Writer, a backupArgs) (*value.Map, error) {
		return withBackup(w, a, func(b backup) (string, error) {
			path := expandHome(w.Writer.Reader, a.Path)
			if w.Exists(path) {
				if err := backUp(w, path); err != nil {
					return "", err
				}
			}
			return "Successfully restored " + b.path + " to " + path,
				fileContent(w.Writer.Reader, b.path).writeTo(w.Writer, path, permsOf(b.Info))
		})
	},
}

var deleteBackup = decl.Action[backupArgs, *value.Map]{
	Name:   "file.delete_backup",
	Doc:    "Delete a backup of a file.",
	Traits: decl.Traits{Aliases: []string{"file.remove_backup"}},
	Run: func(_ context.Context, w decl.Writer, a backupArgs) (*value.Map, error) {
		return withBackup(w, a, func(b backup) (string, error) { return "Successfully removed " + b.path, w.Remove(b.path) })
	},
}
