package schedule

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// watchClock calls jumped whenever the wall clock is set or the machine resumes, until ctx ends.
// Go's timers notice neither. The kernel cancels a timer on the wall clock for both: see timerfd_create(2).
func watchClock(ctx context.Context, jumped func()) error {
	fd, err := unix.TimerfdCreate(unix.CLOCK_REALTIME, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return err
	}
	timer := os.NewFile(uintptr(fd), "timerfd")
	defer timer.Close()
	defer context.AfterFunc(ctx, func() { _ = timer.SetReadDeadline(time.Now()) })()
	for ctx.Err() == nil {
		far := unix.ItimerSpec{Value: unix.NsecToTimespec(time.Now().AddDate(1, 0, 0).UnixNano())}
		err := unix.TimerfdSettime(fd, unix.TFD_TIMER_ABSTIME|unix.TFD_TIMER_CANCEL_ON_SET, &far, nil)
		if err == nil {
			_, err = timer.Read(make([]byte, 8))
		}
		if err != nil && !errors.Is(err, unix.ECANCELED) && ctx.Err() == nil {
			return err
		}
		jumped()
	}
	return nil
}
