package files

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
)

const (
	maxHashings = 4
	// A file system that records fractions of a second has a clock that ticks faster than this.
	fineSettleTime = 50 * time.Millisecond
)

var errUnsteady = errors.New("the file is being written")

// hashing is the reading of one version of a large file. It gives up as soon as the file
// changes, so one that is written all the time costs next to nothing.
type hashing struct {
	at   stamp
	done chan struct{}
	// These are set once done is closed.
	content content
	err     error
}

// hashingOf starts one, unless it is under way or has succeeded.
func (s *Scanner) hashingOf(file place, at stamp) *hashing {
	if h := s.large[at]; h != nil && (!h.ended() || h.succeeded()) {
		return h
	}
	h := &hashing{at: at, done: make(chan struct{})}
	s.large[at] = h
	go func(slots chan struct{}, hashed func()) {
		settle(at)
		slots <- struct{}{}
		h.content, h.err = hashVersion(file.root.Name(), file.name, at)
		<-slots
		if close(h.done); h.err == nil && hashed != nil {
			hashed()
		}
	}(s.slots, s.Hashed)
	return h
}

func (h *hashing) ended() bool {
	select {
	case <-h.done:
		return true
	default:
		return false
	}
}

func (h *hashing) succeeded() bool { return h.ended() && h.err == nil }

func (h *hashing) wait(ctx context.Context) (content, error) {
	select {
	case <-h.done:
	case <-ctx.Done():
		return content{}, ctx.Err()
	}
	if errors.Is(h.err, errUnsteady) {
		return unsteady(h.at), nil
	}
	return h.content, h.err
}

// unsteady stands for a large file that is being written. It is listed, but no content
// has this hash, so whoever fetches it gets an error and never half a file.
func unsteady(at stamp) content {
	return content{sha256.Sum256(fmt.Append(nil, errUnsteady, at)), max(at.size, MaxKept+1)}
}

// settle waits until any further write would change the stamp.
func settle(at stamp) {
	tick := settleTime
	if at.changed.Nsec != 0 {
		tick = fineSettleTime
	}
	time.Sleep(min(tick, time.Until(time.Unix(at.changed.Unix()).Add(tick))))
}

// hashVersion opens the folder anew, because it outlives the scan.
func hashVersion(dir, name string, at stamp) (content, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return content{}, err
	}
	defer root.Close()
	file, err := place{root, name}.open()
	if err != nil {
		return content{}, err
	}
	defer file.Close()
	sum := sha256.New()
	for atEnd := false; ; {
		switch info, err := file.Stat(); {
		case err != nil:
			return content{}, err
		case stampOf(info) != at:
			return content{}, errUnsteady
		case atEnd:
			return content{Hash(sum.Sum(nil)), at.size}, nil
		}
		_, err := io.CopyN(sum, file, MaxKept)
		if atEnd = errors.Is(err, io.EOF); err != nil && !atEnd {
			return content{}, err
		}
	}
}
