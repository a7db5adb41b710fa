package secret

import (
	"context"
	"crypto/sha256"
	"sync"

	"golang.org/x/sync/singleflight"
)

// More at once only make gpg-agent run out of locked memory.
const maxDecrypting = 4

// cache holds plaintexts by the digests of their ciphertexts, in two generations as a Set does.
type cache struct {
	mu            sync.Mutex
	size          int
	recent, older map[[sha256.Size]byte]string
	slots         chan struct{}
	flights       singleflight.Group
}

// Decrypted returns what decrypt gives, and calls it only once for a ciphertext, however many
// ask at once. The call goes on if ctx ends, so it needs a time limit of its own. Failures are not kept.
func (s *Set) Decrypted(ctx context.Context, ciphertext string, decrypt func() (string, error)) (string, error) {
	if s == nil {
		return decrypt()
	}
	c, key := &s.opened, sha256.Sum256([]byte(ciphertext))
	if plain, ok := c.get(key); ok {
		return plain, nil
	}
	flight := c.flights.DoChan(string(key[:]), func() (any, error) {
		if plain, ok := c.get(key); ok {
			return plain, nil
		}
		c.slots <- struct{}{}
		defer func() { <-c.slots }()
		plain, err := decrypt()
		if err == nil {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.put(key, plain)
		}
		return plain, err
	})
	select {
	case result := <-flight:
		return result.Val.(string), result.Err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (c *cache) get(key [sha256.Size]byte) (plain string, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.slots == nil {
		c.slots = make(chan struct{}, maxDecrypting)
	}
	if plain, ok = c.recent[key]; !ok {
		if plain, ok = c.older[key]; ok {
			c.put(key, plain)
		}
	}
	return plain, ok
}

func (c *cache) put(key [sha256.Size]byte, plain string) {
	if c.recent == nil || c.size > generationSize {
		c.older, c.recent, c.size = c.recent, map[[sha256.Size]byte]string{}, 0
	}
	c.recent[key] = plain
	c.size += len(key) + len(plain)
}
