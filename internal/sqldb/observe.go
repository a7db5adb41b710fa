package sqldb

import "time"

// Count is something that a write did, for an observer to add up.
type Count struct {
	Name string
	N    int64
}

// Commit is how one group of writes went.
type Commit struct {
	// Took runs from the start of the transaction until it is on disk.
	Took   time.Duration
	Failed bool
	// Counts are those of the writes that are known to be stored.
	Counts []Count
}

// Count tells the observer of something, if and when this write commits.
func (tx Tx) Count(name string, n int64) {
	counts := *tx.counts
	if last := len(counts) - 1; last >= 0 && counts[last].Name == name {
		counts[last].N += n
	} else {
		*tx.counts = append(counts, Count{name, n})
	}
}

// Observe has every later commit reported before its writes return. The writer waits meanwhile.
func (db *DB) Observe(observer func(Commit)) { db.observer.Store(&observer) }

// Waiting counts the writes that have not returned yet.
func (db *DB) Waiting() int64 { return db.waiting.Load() }

func (db *DB) report(group []*write, took time.Duration, err error) {
	observer := db.observer.Load()
	if observer == nil {
		return
	}
	commit := Commit{Took: took, Failed: err != nil}
	for _, w := range group {
		if err == nil && w.err == nil {
			commit.Counts = append(commit.Counts, w.counts...)
		}
	}
	(*observer)(commit)
}
