package decl

// TakeTurn waits until no other job or parallel state holds the named lock, so that a file can be read and
// replaced without losing another's change. The lock is private, because a user who could hold it could keep
// their key from being revoked. For the same reason, a cache that cannot be written does not stop the change.
func (w Writer) TakeTurn(name string) (done func()) {
	dir := w.Cache(w.Config.CacheDir).Path("locks/" + name)
	err := w.MkdirAll(dir, 0o700)
	if err == nil {
		done, err = w.LockDir(dir)
	}
	if err != nil {
		w.Log.Warn("a change is made without its lock", "error", err)
		return func() {}
	}
	return done
}
