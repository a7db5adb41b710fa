// Package pyrand makes the same choices as Python's random module does for the
// same seed. It is the Mersenne Twister (MT19937), and is not for secrets.
package pyrand

import (
	"crypto/sha512"
	"fmt"
	"math"
	"math/big"
	"math/bits"
)

const words = 624

// Rand is a seeded generator.
type Rand struct {
	state [words]uint32
	next  int
}

// FromText is random.Random(seed) for a string.
func FromText(seed string) *Rand {
	sum := sha512.Sum512([]byte(seed))
	return FromInt(new(big.Int).SetBytes(append([]byte(seed), sum[:]...)))
}

// FromInt is random.Random(seed) for an integer.
func FromInt(seed *big.Int) *Rand {
	data := seed.Bytes()
	key := make([]uint32, max(1, (len(data)+3)/4))
	for i := range data {
		key[i/4] |= uint32(data[len(data)-1-i]) << (i % 4 * 8)
	}
	r := &Rand{}
	s := &r.state
	spread := func(i int) uint32 { return s[i-1] ^ s[i-1]>>30 }
	s[0] = 19650218
	for i := 1; i < words; i++ {
		s[i] = 1812433253*spread(i) + uint32(i)
	}
	i := 1
	advance := func() {
		if i++; i == words {
			s[0], i = s[words-1], 1
		}
	}
	for k := range max(words, len(key)) {
		s[i] = (s[i] ^ spread(i)*1664525) + key[k%len(key)] + uint32(k%len(key))
		advance()
	}
	for range words - 1 {
		s[i] = (s[i] ^ spread(i)*1566083941) - uint32(i)
		advance()
	}
	s[0] = 1 << 31
	return r
}

func (r *Rand) uint32() uint32 {
	i, s := r.next, &r.state
	r.next = (i + 1) % words
	y := s[i]&(1<<31) | s[r.next]&(1<<31-1)
	y = s[(i+397)%words] ^ y>>1 ^ y&1*0x9908b0df
	s[i] = y
	y ^= y >> 11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}

// Below is randrange(n). n must be positive.
func (r *Rand) Below(n int64) int64 {
	for size := bits.Len64(uint64(n)); ; {
		drawn := int64(r.uint32() >> max(0, 32-size))
		if size > 32 {
			drawn |= int64(r.uint32()>>(64-size)) << 32
		}
		if drawn < n {
			return drawn
		}
	}
}

// Sample is sample(range(n), k), for k from 0 to n.
func (r *Rand) Sample(n, k int) []int {
	// Python draws from a shrinking pool if that takes less memory than a set of what was drawn.
	setSize := 21.0
	if k > 5 {
		setSize += math.Pow(4, math.Ceil(math.Log(float64(k*3))/math.Log(4)))
	}
	chosen := make([]int, 0, k)
	if float64(n) <= setSize {
		pool := make([]int, n)
		for i := range pool {
			pool[i] = i
		}
		for left := n; len(chosen) < k; left-- {
			i := r.Below(int64(left))
			chosen, pool[i] = append(chosen, pool[i]), pool[left-1]
		}
		return chosen
	}
	for taken := map[int]bool{}; len(chosen) < k; {
		if i := int(r.Below(int64(n))); !taken[i] {
			chosen, taken[i] = append(chosen, i), true
		}
	}
	return chosen
}

// Choose takes size of the items. It makes the same choice as Salt for the same seed, so that a move changes no file.
func Choose[T any](items []T, size int, seed string) ([]T, error) {
	if size < 0 || size > len(items) {
		return nil, fmt.Errorf("cannot take %d of %d items", size, len(items))
	}
	chosen := make([]T, 0, size)
	for _, i := range FromText(fmt.Sprintf("%x", sha512.Sum512([]byte(seed)))).Sample(len(items), size) {
		chosen = append(chosen, items[i])
	}
	return chosen, nil
}
