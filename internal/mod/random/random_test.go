package random

import (
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
)

func TestFunctions(t *testing.T) {
	env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}})
	decltest.Expect(t, env, `
		random.rand_int | seed=1 => 3
		random.rand_int | 1 | 1000 | abc => 791
		random.rand_int | 5 | 5 => 5
		random.rand_int | 5 | 4 => error: empty
		random.seed | 100 => 87
		random.sample | [1] | 2 => error: cannot take
		random.get_str | 3 | é => 'ééé'
		random.get_str | lowercase=False | uppercase=False | digits=False | punctuation=False => error: no characters
		random.hash | a | md5 => '0cc175b9c0f1b6a831c399e269772661'
		random.str_encode | a => 'YQ=='
		random.shadow_hash | salt | pw => '$6$salt$AkOOBO38SQQ8T8Q46KuCONe.8zg41nvCDKDq7pVQd2n2hy8sf8aR3G89VY.57up0eSIa/69odCCcLT4hx7FpW/'
		random.shadow_hash | salt | pw | md5 => '$1$salt$IXp9zPHZ94CMcVBXaZFPN/'
	`)
}
