package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"golang.org/x/term"
)

const maxAnswer = 4096

// ask reads what the flag of the same name would have given.
func ask(flag string, read func() (string, error)) (string, error) {
	fmt.Fprintf(os.Stderr, "%s: ", flag)
	answer, err := read()
	if err != nil {
		fmt.Fprintln(os.Stderr)
		return "", fmt.Errorf("no %s was given (%w); type it, pipe it in, or use --%[1]s", flag, err)
	}
	return answer, nil
}

// readLine takes no more than its line from standard input, and so leaves the rest for the next question.
func readLine() (string, error) {
	var line []byte
	for next := make([]byte, 1); len(line) <= maxAnswer; line = append(line, next[0]) {
		_, err := io.ReadFull(os.Stdin, next)
		if err != nil && (len(line) == 0 || !errors.Is(err, io.EOF)) {
			return "", err
		} else if err != nil || next[0] == '\n' {
			return strings.TrimPrefix(strings.TrimSuffix(string(line), "\r"), "\ufeff"), nil
		}
	}
	return "", errors.New("the line is too long")
}

// readSecret hides what is typed, and gives the terminal its echo back also when it is interrupted.
func readSecret() (string, error) {
	terminal := int(os.Stdin.Fd())
	before, err := term.GetState(terminal)
	if err != nil {
		return readLine()
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var secret []byte
	typed := make(chan error, 1)
	go func() {
		var err error
		secret, err = term.ReadPassword(terminal)
		typed <- err
	}()
	select {
	case err := <-typed:
		fmt.Fprintln(os.Stderr)
		return string(secret), err
	case <-ctx.Done():
		return "", errors.Join(errors.New("interrupted"), term.Restore(terminal, before))
	}
}

func confirm(byDefault bool) (bool, error) {
	choices := "[N/y]"
	if byDefault {
		choices = "[n/Y]"
	}
	fmt.Printf("Proceed? %s ", choices)
	answer, err := bufio.NewReader(os.Stdin).ReadString('\n')
	if err != nil && answer == "" {
		return false, errors.New("there was no answer; to change keys without being asked, add -y")
	}
	answer = strings.ToLower(strings.TrimSpace(answer))
	return strings.HasPrefix(answer, "y") || answer == "" && byDefault, nil
}
