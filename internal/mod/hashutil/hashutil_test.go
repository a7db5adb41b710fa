package hashutil

import (
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
)

func TestFunctions(t *testing.T) {
	env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}})
	decltest.Expect(t, env, `
		hashutil.digest | a => '0cc175b9c0f1b6a831c399e269772661'
		hashutil.digest | a | x => error: hash type
		hashutil.sha256_digest | a => 'ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb'
		hashutil.base64_b64encode | a => 'YQ=='
		hashutil.base64_encodestring | aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa => 'YWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFh\nYWFh\n'
		hashutil.base64_b64decode | instr=/w== => b'\xff'
		hashutil.base64_decodestring | instr=YW Fh => 'aaa'
		hashutil.hmac_compute | a | k => '78da91511e675587f5b9df78bedebaf5560da2abb88162ee875dcdf744951d9e'
		hashutil.hmac_signature | a | k | challenge_hmac=eNqRUR5nVYf1ud94vt669VYNoqu4gWLuh13N90SVHZ4= => True
		hashutil.hmac_signature | a | k | x => False
		hashutil.github_signature | a | k | challenge_hmac=sha1=40e7d441cadb17b07f050341aa23a6820ed81c8b => True
	`)
}

func TestFiles(t *testing.T) {
	env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}})
	decltest.Expect(t, env, strings.ReplaceAll(`
		hashutil.base64_decodefile | instr=YQ== | outfile=FILE => True
		hashutil.base64_decodefile | instr=Y | outfile=FILE => error: base64
		hashutil.base64_encodefile | FILE => 'YQ==\n'
		hashutil.digest_file | FILE => '0cc175b9c0f1b6a831c399e269772661'
	`, "FILE", t.TempDir()+"/file"))
}
