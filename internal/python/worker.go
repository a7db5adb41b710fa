package python

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

const (
	maxMessage = 256 << 20
	// How long a worker has to say where it is, or to leave, before it is killed.
	lastWords = 2 * time.Second
)

// bootstrap reads the library from the first message, so that nothing is written to disk.
// The current folder leaves the search path before anything is imported.
const bootstrap = `import sys
sys.path[:] = filter(None, sys.path)
import json
requests = open(3, "rb")
library = json.loads(requests.read(int.from_bytes(requests.read(4), "big")).decode())
exec(compile(library["salt/_brine/boot.py"], "<brine>/boot.py", "exec"))`

// A worker is a Python process. Messages are a length and an encoded list, on pipes
// of their own, so that whatever an extension prints goes to standard error.
type worker struct {
	process                  *os.Process
	requests, replies, trace *os.File
	reader                   *bufio.Reader
	ended                    chan struct{}
	state                    *os.ProcessState // set when ended closes
	// fault is why the worker cannot be used any more.
	fault error
}

func startWorker(executable string) (_ *worker, err error) {
	w := &worker{ended: make(chan struct{})}
	var theirs [3]*os.File
	var errs [3]error
	theirs[0], w.requests, errs[0] = os.Pipe()
	w.replies, theirs[1], errs[1] = os.Pipe()
	w.trace, theirs[2], errs[2] = os.Pipe()
	defer closeAll(theirs[:]...)
	cmd := exec.Command(executable, "-B", "-u", "-c", bootstrap)
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = os.Stderr, os.Stderr, theirs[:]
	if err = errors.Join(errs[:]...); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		closeAll(w.requests, w.replies, w.trace)
		return nil, fmt.Errorf("the tree needs Python, which did not start (install it, or set python_executable): %w", err)
	}
	w.process, w.reader = cmd.Process, bufio.NewReader(w.replies)
	go func() {
		_ = cmd.Wait() // the state tells all
		w.state = cmd.ProcessState
		close(w.ended)
	}()
	return w, nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// alive reports whether the worker can take a request.
func (w *worker) alive() bool {
	select {
	case <-w.ended:
		return false
	default:
		return w.fault == nil
	}
}

// retire makes an idle worker leave.
func (w *worker) retire() { closeAll(w.requests, w.replies, w.trace) }

func (w *worker) kill() {
	select {
	case <-w.ended:
	default:
		_ = host.KillTree(w.process.Pid, syscall.SIGKILL) // it may have just ended
	}
}

// exchange sends a message, unless it is nil, and waits for the next one until the deadline, unless that is zero.
func (w *worker) exchange(message []byte, deadline time.Time) ([]value.Value, error) {
	if err := errors.Join(w.requests.SetWriteDeadline(deadline), w.replies.SetReadDeadline(deadline)); err != nil {
		return nil, err
	}
	if message != nil {
		if _, err := w.requests.Write(message); err != nil {
			return nil, err
		}
	}
	var head [4]byte
	if _, err := io.ReadFull(w.reader, head[:]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(head[:])
	if size > maxMessage {
		return nil, fmt.Errorf("it sent more than %d MiB at once", maxMessage>>20)
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(w.reader, body); err != nil {
		return nil, err
	}
	decoded, err := value.Decode(body)
	items, _ := value.Items(decoded)
	if err == nil && len(items) != 2 {
		err = errors.New("it sent something that is no message")
	}
	return items, err
}

func framed(body []byte) []byte {
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
}

func message(verb string, content value.Value) ([]byte, error) {
	body, err := value.Encode(value.ListOf(value.String(verb), content))
	return framed(body), err
}

// abandon ends a worker that has failed, and says where it was. The call began at entry.
func (w *worker) abandon(cause error, limit time.Duration, entry diag.Position) error {
	late := errors.Is(cause, os.ErrDeadlineExceeded)
	gone := errors.Is(cause, io.EOF) || errors.Is(cause, io.ErrUnexpectedEOF) || errors.Is(cause, syscall.EPIPE)
	if late {
		_ = w.process.Signal(syscall.SIGUSR2) // it writes its stack, and stays so that its children can be found
	}
	var trace []byte
	if late || gone {
		trace = w.readTrace()
	}
	w.kill()
	<-w.ended
	w.retire()
	switch {
	case late:
		cause = fmt.Errorf("Python did not finish within %v (python_timeout_seconds), and was stopped", limit)
	case gone:
		cause = fmt.Errorf("Python crashed (%v)", w.state)
	default:
		cause = fmt.Errorf("Python was stopped: %w", cause)
	}
	w.fault = &diag.Error{At: cmp.Or(locate(string(trace)), entry), Cause: cause}
	return w.fault
}

// readTrace reads until the pipe closes, or the stack has come down to the bootstrap.
func (w *worker) readTrace() (trace []byte) {
	_ = w.trace.SetReadDeadline(time.Now().Add(lastWords))
	for lines := bufio.NewScanner(w.trace); lines.Scan() && !strings.Contains(lines.Text(), `"<brine>/boot.py"`); {
		trace = append(append(trace, lines.Bytes()...), '\n')
	}
	return trace
}

var stackLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`File "(.*)", line (\d+)`) })

// locate finds the innermost line of a stack that belongs to the tree, and not to a library.
func locate(trace string) diag.Position {
	for _, match := range stackLine().FindAllStringSubmatch(trace, -1) {
		if file := match[1]; !strings.HasPrefix(file, "<") && !strings.Contains(file, "/lib/python") && !strings.Contains(file, "/lib64/python") {
			line, _ := strconv.Atoi(match[2])
			return diag.Position{File: file, Line: line}
		}
	}
	return diag.Position{}
}
