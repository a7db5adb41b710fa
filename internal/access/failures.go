package access

import (
	"maps"
	"strings"
	"sync"
	"time"
)

// maxSuspects bounds the memory that failed logins take.
const maxSuspects = 100000

// suspect is a user, an address, or one user at one address.
type suspect struct{ user, address string }

// allowance is how many logins may fail at once, and how long it takes until one of them is forgiven.
type allowance struct {
	burst   int
	forgive time.Duration
}

// A user's own allowance is the widest, so that guesses from one place cannot lock them out everywhere.
func allowances(user, address string) map[suspect]allowance {
	user = strings.ToLower(strings.TrimSpace(user[:min(len(user), 100)]))
	return map[suspect]allowance{
		{"@" + user, "@" + address}: {10, 10 * time.Second},
		{address: "@" + address}:    {50, 2 * time.Second},
		{user: "@" + user}:          {100, 2 * time.Second},
	}
}

// failures limits the rate of failed logins. Those that succeed cost nothing.
type failures struct {
	mu sync.Mutex
	// clean is when each suspect will have been forgiven everything.
	clean map[suspect]time.Time
}

func (f *failures) tooMany(user, address string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	for who, allowed := range allowances(user, address) {
		if time.Until(f.clean[who]) > time.Duration(allowed.burst-1)*allowed.forgive {
			return true
		}
	}
	return false
}

func (f *failures) add(user, address string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := time.Now()
	if len(f.clean) >= maxSuspects {
		maps.DeleteFunc(f.clean, func(_ suspect, clean time.Time) bool { return clean.Before(now.Add(time.Minute)) })
	}
	if f.clean == nil {
		f.clean = map[suspect]time.Time{}
	}
	for who, allowed := range allowances(user, address) {
		f.clean[who] = now.Add(max(f.clean[who].Sub(now), 0) + allowed.forgive)
	}
}
