package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/pflag"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/wire"
)

const logoutPatience = 5 * time.Second

// loginFlags say as whom a command calls the master.
type loginFlags struct {
	backend, username, password string
	makeToken                   bool
	// partial says that some of the settings could not be read, so that this cannot be the master's own user.
	partial bool
}

func addLoginFlags(flags *pflag.FlagSet) *loginFlags {
	f, letter := &loginFlags{}, "a"
	if flags.ShorthandLookup(letter) != nil {
		letter = ""
	}
	flags.StringVarP(&f.backend, "auth", letter, "", "log in with this backend of external_auth, such as pam")
	for _, alias := range []string{"eauth", "external-auth"} {
		flags.StringVar(&f.backend, alias, "", "the same as --auth")
	}
	flags.StringVar(&f.username, "username", "", "the name for --auth; asked for if left out")
	flags.StringVar(&f.password, "password", "", "the password for --auth, which other users can then see with ps; asked for if left out")
	flags.BoolVarP(&f.makeToken, "make-token", "T", false, "with --auth, stay logged in for later commands")
	return f
}

// loadMaster does without the files that only the master may read.
func (f *loginFlags) loadMaster(source config.Source) (*config.Master, error) {
	if f.backend == "" && (f.makeToken || f.username != "" || f.password != "") {
		return nil, usagef("--username, --password and --make-token need a backend, as in: --auth pam")
	}
	c, err := config.LoadMaster(source)
	if f.partial = errors.Is(err, fs.ErrPermission); f.partial {
		source.SkipForbidden = true
		return config.LoadMaster(source)
	}
	return c, err
}

// isGuest tells whether connect would use the guests' socket.
func (f *loginFlags) isGuest(ctx context.Context, c *config.Master) bool {
	return f.backend != "" || f.partial || errors.Is(reachSocket(ctx, c), fs.ErrPermission)
}

// reachSocket returns why the master's own socket takes no connection, or nil.
func reachSocket(ctx context.Context, c *config.Master) error {
	conn, err := wire.DialUnix(ctx, client.SocketPath(c))
	if err == nil {
		conn.Close()
	}
	return err
}

// connect calls the master as the first that applies of: the account of --auth, the master's own user,
// the holder of a saved token, and a user of publisher_acl. Make the calls with the context that it returns, and then leave.
func (f *loginFlags) connect(ctx context.Context, c *config.Master) (_ context.Context, master *client.Client, leave func(), err error) {
	stay := func() {} // the connection ends with the process, sooner than gRPC can close it
	if f.backend == "" {
		if master, err = client.Dial(ctx, c); err == nil {
			return ctx, master, stay, nil
		} else if !errors.Is(err, fs.ErrPermission) {
			if advice := underOtherName(ctx, c); advice != "" {
				err = errors.New(advice)
			}
			return nil, nil, nil, err
		}
	}
	if master, err = client.DialGuest(ctx, c); err != nil {
		return nil, nil, nil, explainNoGuests(c, err)
	}
	if f.backend == "" {
		return withSavedToken(ctx, master, tokenFile(c)), master, stay, nil
	}
	token, err := f.logIn(ctx, master)
	if err != nil {
		master.Close()
		return nil, nil, nil, err
	}
	ctx = client.WithToken(ctx, token)
	leave = func() { logOut(ctx, master) }
	if !f.makeToken {
		return ctx, master, leave, nil
	} else if err := saveToken(tokenFile(c), token); err != nil {
		leave()
		return nil, nil, nil, fmt.Errorf("saving the token: %w", err)
	}
	return ctx, master, stay, nil
}

func explainNoGuests(c *config.Master, err error) error {
	if _, missing := os.Stat(client.SocketPath(c)); errors.Is(err, client.ErrNoMaster) && missing != nil {
		return err
	}
	return fmt.Errorf("cannot connect to %s; run this as the master's own user, as with sudo, or let others in with external_auth or publisher_acl",
		client.GuestSocketPath(c))
}

func (f *loginFlags) logIn(ctx context.Context, master *client.Client) (token string, err error) {
	credentials := &wire.Credentials{Eauth: f.backend, Username: f.username, Password: f.password}
	if credentials.Username == "" {
		if credentials.Username, err = ask("username", readLine); err != nil {
			return "", err
		}
	}
	if credentials.Password == "" {
		if credentials.Password, err = ask("password", readSecret); err != nil {
			return "", err
		}
	}
	visitor, err := master.Login(ctx, credentials)
	return visitor.GetToken(), client.Explain(err)
}

// logOut ends a login that was for one command. If that fails, the token is known to nobody and expires.
func logOut(ctx context.Context, master *client.Client) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), logoutPatience)
	defer cancel()
	_, _ = master.Logout(ctx, &wire.Done{})
	master.Close()
}

// withSavedToken leaves the context as it is unless there is a token that may still work.
func withSavedToken(ctx context.Context, master *client.Client, path string) context.Context {
	token, err := readToken(path)
	if err == nil {
		holder := client.WithToken(ctx, token)
		if _, err = master.WhoAmI(holder, &wire.Done{}); status.Code(err) != codes.Unauthenticated {
			return holder
		}
		err = errors.New("it has expired or ended; log in again with --auth and -T, or remove the file")
	}
	if !errors.Is(err, fs.ErrNotExist) {
		fmt.Fprintf(os.Stderr, "[WARNING ] Not using the token in %s: %v\n", path, err)
	}
	return ctx
}
