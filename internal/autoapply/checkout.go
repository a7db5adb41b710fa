package autoapply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/fileserver"
)

// withCheckout puts the folders that a plan names in the place of the master's own.
func (c *Controller) withCheckout(ctx context.Context, saved snapshots, a planArgs) (snapshots, error) {
	if holds(c.Config.PillarRoots, a.Files) && !holds(c.Config.FileRoots, a.Files) {
		return saved, fmt.Errorf("%s is a pillar root, and as a state tree it would be served to minions", a.Files)
	}
	for _, folder := range a.Replace {
		inFiles, inPillar := holds(c.Config.FileRoots, folder), holds(c.Config.PillarRoots, folder)
		if !inFiles && !inPillar {
			return saved, fmt.Errorf("%s is in neither file_roots nor pillar_roots", folder)
		} else if (!inFiles || a.Files == "") && (!inPillar || a.Pillar == "") {
			return saved, fmt.Errorf("no folder is given to stand in for %s", folder)
		}
	}
	var filesErr, pillarErr error
	if a.Files != "" {
		saved.files, filesErr = standIn(ctx, c.Files, c.Files.Roots(), a.Files, a.Replace)
	}
	if a.Pillar != "" {
		saved.pillar, pillarErr = standIn(ctx, c.pillar, c.Config.PillarRoots, a.Pillar, a.Replace)
	}
	return saved, cmp.Or(filesErr, pillarErr)
}

func holds(roots []config.Root, folder string) bool {
	return slices.Contains(foldersOf(roots), filepath.Clean(folder))
}

// foldersOf lists the folders of some roots, those of base first.
func foldersOf(roots []config.Root) []string {
	var base, others []string
	for _, root := range roots {
		for _, dir := range root.Dirs {
			if root.Env == "base" {
				base = append(base, filepath.Clean(dir))
			} else {
				others = append(others, filepath.Clean(dir))
			}
		}
	}
	return append(base, others...)
}

// standIn takes a snapshot of the roots, with the checkout for one of their folders: the one among named, or else the first.
func standIn(ctx context.Context, server *fileserver.Server, roots []config.Root, checkout string, named []string) (*fileserver.Snapshot, error) {
	folders := foldersOf(roots)
	if len(folders) == 0 {
		return nil, fmt.Errorf("the master has no root that %s could stand in for", checkout)
	}
	replaced := folders[0]
	for _, folder := range named {
		if holds(roots, folder) {
			replaced = filepath.Clean(folder)
		}
	}
	if err := checkCheckout(checkout, replaced); err != nil {
		return nil, err
	}
	roots = slices.Clone(roots)
	for i := range roots {
		roots[i].Dirs = slices.Clone(roots[i].Dirs)
		for j, dir := range roots[i].Dirs {
			if filepath.Clean(dir) == replaced {
				roots[i].Dirs[j] = checkout
			}
		}
	}
	return server.Other(ctx, roots)
}

// checkCheckout catches a wrong folder before all that it holds is stored, and served to minions.
func checkCheckout(checkout, replaced string) error {
	if !filepath.IsAbs(checkout) {
		return fmt.Errorf("%s is not an absolute path", checkout)
	}
	if _, err := os.ReadDir(checkout); err != nil {
		return fmt.Errorf("the master cannot read the folder: %w", err)
	}
	_, theirs := os.Stat(filepath.Join(replaced, "top.sls"))
	if _, own := os.Stat(filepath.Join(checkout, "top.sls")); theirs == nil && errors.Is(own, os.ErrNotExist) {
		return fmt.Errorf("%s has no top.sls, so it cannot stand in for %s", checkout, replaced)
	}
	return nil
}
