package rest

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"github.com/brine-cm/brine/internal/value"
)

// traffic keeps the figures of /stats, and the access log.
type traffic struct {
	started                 time.Time
	current, total, written atomic.Int64
	log                     *os.File
}

func (t *traffic) open(logFile string) (err error) {
	if t.started = time.Now(); logFile != "" {
		t.log, err = os.OpenFile(logFile, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o640)
	}
	return err
}

func (t *traffic) close() {
	if t.log != nil {
		t.log.Close()
	}
}

func (t *traffic) count(serve http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		t.total.Add(1)
		t.current.Add(1)
		defer t.current.Add(-1)
		reply := &watchedWriter{ResponseWriter: w}
		serve(reply, r)
		reply.allow(writePatience) // for what the server has yet to flush
		t.written.Add(reply.size)
		if t.log != nil {
			// The query is left out, because it may hold a token.
			fmt.Fprintf(t.log, "%s - - [%s] %q %d %d \"\" %q\n", peer(r), time.Now().Format("02/Jan/2006:15:04:05"),
				r.Method+" "+r.URL.EscapedPath()+" "+r.Proto, cmp.Or(reply.status, http.StatusOK), reply.size, r.UserAgent())
		}
	}
}

func (t *traffic) figures() *value.Map {
	uptime := time.Since(t.started).Seconds()
	return value.MapOf("CherryPy Applications", value.MapOf(
		"Enabled", true, "Start Time", seconds(t.started.UnixMilli()), "Uptime", uptime,
		"Current Requests", t.current.Load(), "Total Requests", t.total.Load(), "Requests/Second", float64(t.total.Load())/uptime,
		"Total Bytes Written", t.written.Load(),
	))
}

func seconds(milliseconds int64) float64 { return float64(milliseconds) / 1000 }

// watchedWriter notes what a reply was, and gives up on a reader that has stalled.
// A deadline for the whole reply would end long jobs and streams.
type watchedWriter struct {
	http.ResponseWriter
	status int
	size   int64
}

func (w *watchedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *watchedWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

// allow takes 0 for no limit.
func (w *watchedWriter) allow(patience time.Duration) {
	var deadline time.Time
	if patience > 0 {
		deadline = time.Now().Add(patience)
	}
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(deadline) // if the connection has gone, the write says so
}

func (w *watchedWriter) Write(data []byte) (written int, err error) {
	defer w.allow(0)
	for n := 0; err == nil && written < len(data); written += n {
		w.allow(writePatience)
		n, err = w.ResponseWriter.Write(data[written:min(written+writeChunk, len(data))])
	}
	w.size += int64(written)
	return written, err
}

func (w *watchedWriter) FlushError() error {
	defer w.allow(0)
	w.allow(writePatience)
	return http.NewResponseController(w.ResponseWriter).Flush()
}

func (w *watchedWriter) Flush() { _ = w.FlushError() }
