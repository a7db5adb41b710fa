package rest

import (
	"cmp"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

const (
	formType    = "application/x-www-form-urlencoded"
	maxCommands = 1000
)

// readBody returns the body as it was sent, and as data.
func (x *exchange) readBody() (text string, data value.Value, _ error) {
	raw, err := io.ReadAll(x.r.Body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return "", nil, refuse(http.StatusRequestEntityTooLarge, "the body is larger than max_request_body_size, %d bytes", x.MaxBody)
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		return "", nil, refuse(http.StatusRequestTimeout, "the body did not arrive within %s", bodyPatience)
	} else if err != nil {
		return "", nil, malformed("the body cannot be read: %v", err)
	}
	data, err = parseBody(x.r.Header.Get("Content-Type"), string(raw))
	if budget := 4 * x.MaxBody; err == nil && !fits(data, &budget) {
		err = refuse(http.StatusRequestEntityTooLarge, "the body is too large with its aliases written out")
	}
	return string(raw), data, err
}

// fits takes the size of data from a budget. YAML's aliases let a short text stand for a vast value.
func fits(data value.Value, budget *int) bool {
	*budget--
	switch data := data.(type) {
	case value.String:
		*budget -= len(data)
	case value.Bytes:
		*budget -= len(data)
	case *value.Map:
		for key, item := range data.All() {
			if !fits(key, budget) || !fits(item, budget) {
				return false
			}
		}
	default:
		items, _ := value.Items(data)
		for _, item := range items {
			if !fits(item, budget) {
				return false
			}
		}
	}
	return *budget >= 0
}

func parseBody(contentType, text string) (data value.Value, err error) {
	text = strings.TrimPrefix(text, "\uFEFF")
	mediaType, _, _ := mime.ParseMediaType(cmp.Or(contentType, formType))
	start := strings.TrimSpace(text)
	switch {
	case start == "":
		return value.NewMap(), nil
	case !utf8.ValidString(text):
		return nil, malformed("the body is not UTF-8")
	case mediaType == "text/plain":
		if data, err = value.ParseJSON(text); err != nil {
			return value.String(text), nil // a hook may carry plain text
		}
	// curl labels as a form whatever it is given.
	case mediaType == jsonType || strings.HasSuffix(mediaType, "+json") || mediaType == formType && (start[0] == '{' || start[0] == '['):
		if data, err = value.ParseJSON(text); err != nil {
			return nil, malformed("the body is not JSON: %v", err)
		}
	case isYAML(mediaType):
		if data, err = yaml.Load(text); err != nil {
			return nil, malformed("the body is not YAML: %v", err)
		}
	case mediaType == formType:
		return parseForm(text)
	default:
		return nil, refuse(http.StatusUnsupportedMediaType, "send JSON, YAML or a form, not %q", contentType)
	}
	return data, nil
}

// parseForm keeps the order of the fields. As in Salt, one that is repeated becomes a list, and one that is empty is unset.
func parseForm(text string) (*value.Map, error) {
	form := value.NewMap()
	for field := range strings.SplitSeq(strings.TrimRight(text, "\r\n"), "&") {
		name, content, _ := strings.Cut(field, "=")
		if content == "" {
			continue
		}
		name, err1 := url.QueryUnescape(name)
		content, err2 := url.QueryUnescape(content)
		if err := cmp.Or(err1, err2); err != nil {
			return nil, malformed("the form cannot be read: %v", err)
		} else if !utf8.ValidString(name) || !utf8.ValidString(content) {
			return nil, malformed("the form is not UTF-8")
		}
		switch earlier := form.Get(name).(type) {
		case nil:
			form.Set(name, value.String(content))
		case *value.List:
			earlier.Append(value.String(content))
		default:
			form.Set(name, value.ListOf(earlier, value.String(content)))
		}
	}
	// A form has only text, so arguments are read as on a command line.
	if form.Has("arg") {
		form.Set("arg", value.ListOf(parseWords(value.Listed(form.Get("arg")))...))
	}
	if kwarg, ok := form.Get("kwarg").(value.String); ok {
		form.Set("kwarg", yaml.ParseArg(string(kwarg)))
	}
	return form, nil
}

// chunk is one mapping of a body. Its credentials are apart, so that no job keeps them.
type chunk struct {
	credentials
	Fields *value.Map `arg:"**"`
}

// readChunks reads one mapping or a list of them, and returns at least one.
func (x *exchange) readChunks() (all []chunk, _ error) {
	_, data, err := x.readBody()
	if err != nil {
		return nil, err
	}
	items := value.Listed(data)
	if len(items) == 0 || len(items) > maxCommands {
		return nil, malformed("the body must hold from 1 to %d mappings", maxCommands)
	}
	for _, item := range items {
		fields, ok := item.(*value.Map)
		if !ok {
			return nil, malformed("the body must be a mapping or a list of them, but holds a %s", value.TypeOf(item))
		}
		c, err := decl.Bind[chunk](value.Args{Named: fields})
		if err != nil { // its message would show the value
			return nil, malformed("username, password, eauth and token must each be one text, and token_expire a number")
		}
		c.Fields = cmp.Or(c.Fields, value.NewMap())
		all = append(all, c)
	}
	return all, nil
}
