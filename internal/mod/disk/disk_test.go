package disk

import (
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
)

func TestParsing(t *testing.T) {
	decltest.OnlyPrograms(t, map[string]string{
		"df":    "echo Filesystem 1024-blocks Used Available Capacity Mounted on; echo //nas/a b 10 1 9 10% /mnt/c d; exit 1",
		"blkid": `[ "$2" = /dev/a ] || exit 2; echo '/dev/a: LABEL="x \"y" TYPE="ext4"'`,
	})
	decltest.Expect(t, decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}}), `
		disk.usage => {'/mnt/c d': {'filesystem': '//nas/a b', '1K-blocks': '10', 'used': '1', 'available': '9', 'capacity': '10%'}}
		disk.usage | -x => error: may hold the letters
		disk.percent | /mnt/c d => '10%'
		disk.percent | /none => error: not a mount point
		disk.blkid | /dev/a => {'/dev/a': {'LABEL': 'x "y', 'TYPE': 'ext4'}}
		disk.fstype | /dev/a => 'ext4'
		disk.fstype | /dev/b => ''`)
}
