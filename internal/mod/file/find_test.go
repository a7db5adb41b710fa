package file

import (
	"testing"
)

func TestFind(t *testing.T) {
	s := newScene(t, tree{"d/a.conf": "port 80\n", "d/sub/B.log": "", "d/link": "-> sub"}, nil)
	s.expect(`
		file.find | $/d | iname=*.{log,conf} | print=name,size => [['a.conf', 8], ['B.log', 0]]
		file.find | $/d | type=l => ['$/d/link']
		file.find | $/d | type=f | size=+1b | mtime=-1h30m | grep=^port => ['$/d/a.conf']
		file.find | $/d | mtime=1d => []
		file.find | $/d/s* | mindepth=1 | regex=B => ['$/d/sub/B.log']
		file.find | $/d | mtime=soon => error: not an interval
		file.find | $/d | delete | maxdepth=1 => ['$/d/a.conf']`)
	s.holds(tree{"d/sub/B.log": "", "d/link": "-> sub"})
}
