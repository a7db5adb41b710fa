package filters

import (
	"bytes"
	"io"
	"io/fs"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

func fileFilters() []filter {
	return []filter{
		def("is_text_file", isTextFile, optional("blocksize", 512)),
		def("is_bin_file", isBinaryFile), def("is_binary_file", isBinaryFile),
		def("is_empty", isEmptyFile), def("is_empty_file", isEmptyFile),
		def("file_hashsum", fileHash, optional("form", "sha256"), optional("chunk_size", nil)),
		def("list_files", listFiles),
		def("which", which),
		def("get_uid", userID),
		variadic("path_join", joinPaths),
	}
}

// head returns the first bytes of the file that the subject names, if it is a readable, regular file.
func (c *call) head(size int) ([]byte, bool) {
	h, name := c.opaque().Host(), c.text(c.subject)
	if info, err := h.Stat(name); err != nil || !info.IsRegular() {
		return nil, false
	}
	file, err := h.Open(name)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(size)))
	return data, err == nil
}

// mostlyASCII reports whether at most 30% of data is not printable ASCII.
func mostlyASCII(data []byte) bool {
	odd := 0
	for _, b := range data {
		if (b < ' ' || b > '~') && strings.IndexByte("\n\r\t\f\b", b) < 0 {
			odd++
		}
	}
	return odd*10 <= len(data)*3
}

func isTextFile(c *call) (value.Value, error) {
	data, ok := c.head(c.integer(c.arg("blocksize")))
	return value.Bool(ok && bytes.IndexByte(data, 0) < 0 && (utf8.Valid(data) || mostlyASCII(data))), nil
}

func isBinaryFile(c *call) (value.Value, error) {
	data, ok := c.head(2048)
	return value.Bool(ok && (bytes.IndexByte(data, 0) >= 0 || !utf8.Valid(data) || !mostlyASCII(data))), nil
}

func isEmptyFile(c *call) (value.Value, error) {
	info, err := c.opaque().Host().Stat(c.text(c.subject))
	return value.Bool(err == nil && info.Size == 0), nil
}

func fileHash(c *call) (value.Value, error) {
	d, err := source.HashFile(c.opaque().Host(), c.text(c.subject), c.text(c.arg("form")))
	return value.String(d.Hex), err
}

func listFiles(c *call) (value.Value, error) {
	root := c.text(c.subject)
	found := value.ListOf(value.String(root))
	// The slash makes the walk enter a root that is a symbolic link.
	start := strings.TrimSuffix(root, "/") + "/"
	if root == "" {
		return found, nil
	}
	err := c.opaque().Host().WalkDir(start, func(name string, _ fs.DirEntry, unreadable error) error {
		if unreadable == nil && name != start {
			found.Append(value.String(name))
		}
		return bounded(len(found.Items))
	})
	return found, err
}

func which(c *call) (value.Value, error) {
	h, program := c.opaque().Host(), c.text(c.subject)
	for _, dir := range []string{"", "/sbin/", "/bin/", "/usr/sbin/", "/usr/bin/", "/usr/local/sbin/", "/usr/local/bin/"} {
		if found, err := h.LookPath(dir + program); err == nil {
			return value.String(found), nil
		}
		if strings.Contains(program, "/") {
			break
		}
	}
	return nil, nil
}

func userID(c *call) (value.Value, error) {
	h := c.opaque().Host()
	if c.subject == nil {
		return value.Int(h.Identity().UID), nil
	}
	if user, err := h.LookupUser(c.text(c.subject)); err == nil {
		return value.Int(user.UID), nil
	}
	return nil, nil
}

func joinPaths(c *call) (value.Value, error) {
	parts, _ := c.rest("use_posixpath", true)
	names := make([]string, len(parts))
	for i, part := range parts {
		names[i] = c.text(part)
	}
	return value.String(path.Clean(path.Join(names...))), nil
}
