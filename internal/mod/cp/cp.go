// Package cp holds the functions that list, cache and copy the files of the file roots.
package cp

import "github.com/brine-cm/brine/internal/decl"

// Module is Salt's cp module.
var Module = decl.Module{Name: "cp", Defs: []decl.Def{
	&cacheDest, &cacheDir, &cacheFile, &cacheFiles, &cacheLocalFile, &cacheMaster, &isCached, &listMinion,
	&getDir, &getFile, &getFileStr, &getTemplate, &getURL,
	&envs, &hashFile, &listMaster, &listMasterDirs, &listMasterSymlinks, &listStates, &statFile,
	&recv, &recvChunked,
}}

type envArg struct {
	SaltEnv string `arg:"saltenv" doc:"The environment; by default the job's."`
}

type pathArg struct {
	Path string `arg:"path,required" doc:"The address of the source."`
}

type addressArgs struct {
	pathArg
	envArg
}
