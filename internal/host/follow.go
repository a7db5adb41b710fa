package host

// Followed returns path with every symbolic link resolved, or as it is if it leads nowhere.
// Writing there replaces the file behind a link, and not the link.
func (r Reader) Followed(path string) string {
	if target, err := r.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
