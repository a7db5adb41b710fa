package file

import (
	"testing"
)

func TestNames(t *testing.T) {
	newScene(t, nil, nil).expect(`
		file.dirname | /a/b/ => '/a/b'
		file.dirname | /a => '/'
		file.basename | /a/b/ => ''
		file.join | /a | b/ | ../c => '/a/b/../c'
		file.join | /a | /b => '/b'`)
}
