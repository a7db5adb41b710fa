package gateway

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"

	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/wire"
)

// uploader announces one size and sends another, and then says nothing more.
type uploader struct {
	grpc.ServerStream
	ctx     context.Context
	parcels chan *wire.Parcel
	granted *atomic.Int64
}

func newUploader(t *testing.T, granted *atomic.Int64, announced int, data []byte) uploader {
	u := uploader{ctx: t.Context(), parcels: make(chan *wire.Parcel, 2+len(data)/wire.ParcelSize), granted: granted}
	u.parcels <- &wire.Parcel{Size: int64(announced)}
	for piece := range slices.Chunk(data, wire.ParcelSize) {
		u.parcels <- &wire.Parcel{Data: piece}
	}
	return u
}

func (u uploader) Context() context.Context { return u.ctx }

func (u uploader) Send(*wire.Done) error {
	u.granted.Add(1)
	return nil
}

func (u uploader) Recv() (*wire.Parcel, error) {
	select {
	case parcel := <-u.parcels:
		return parcel, nil
	case <-u.ctx.Done():
		return nil, u.ctx.Err()
	}
}

func discard(bool, []byte) error { return nil }

func TestUploadsShareOneBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, result, committed := newBudget(), make([]byte, 200_000), make(chan struct{})
		var granted, stored atomic.Int64
		var uploads sync.WaitGroup
		for range 2000 {
			uploads.Go(func() {
				_ = b.receive(newUploader(t, &granted, len(result), result), func(_ bool, data []byte) error {
					<-committed
					stored.Add(int64(len(data)))
					return nil
				})
			})
		}
		if synctest.Wait(); granted.Load() != usualBudget/200_000 {
			t.Errorf("%d uploads have room at once", granted.Load())
		}
		close(committed)
		if uploads.Wait(); stored.Load() != 2000*200_000 {
			t.Errorf("stored %d bytes", stored.Load())
		}
	})
}

func TestAStalledUploadLosesItsGrant(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, began := newBudget(), time.Now()
		var granted atomic.Int64
		for range 2 {
			go func() {
				if err := b.receive(newUploader(t, &granted, wire.MaxMessage, nil), discard); !errors.Is(err, errStalled) {
					t.Errorf("a stalled upload got %v", err)
				}
			}()
		}
		synctest.Wait()
		for _, c := range []struct {
			size int
			wait time.Duration
		}{{usualUpload, 0}, {usualUpload + 1, parcelPatience}} {
			if err := b.receive(newUploader(t, &granted, c.size, make([]byte, c.size)), discard); err != nil || time.Since(began) != c.wait {
				t.Errorf("%d bytes got %v after %v", c.size, err, time.Since(began))
			}
		}
		synctest.Wait()
	})
}

func TestAnUploadKeepsToItsSize(t *testing.T) {
	b, granted := newBudget(), new(atomic.Int64)
	for _, c := range [][2]int{{0, 0}, {-1, 0}, {wire.MaxMessage + 1, 0}, {10, 11}, {1 << 20, 1}} {
		testenv.WantError(t, b.receive(newUploader(t, granted, c[0], make([]byte, c[1])), discard), "size")
	}
	if !b.usual.TryAcquire(usualBudget) {
		t.Error("a refused upload kept its room")
	}
}
