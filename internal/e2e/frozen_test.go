package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/brine-cm/brine/internal/testenv"
)

func TestReleasedFieldsMethodsAndMigrationsStay(t *testing.T) {
	const frozen = "testdata/released/frozen.txt"
	var now []string
	for file := range protoregistry.GlobalFiles.RangeFiles {
		if strings.HasPrefix(string(file.Package()), "brine.") {
			now = slices.Concat(now, describeMessages(file.Messages()), describeEnums(file.Enums()), describeServices(file.Services()))
		}
	}
	for _, path := range testenv.Must(filepath.Glob("../ledger/migrations/*"))(t) {
		now = append(now, fmt.Sprintf("migration %s %x", filepath.Base(path), sha256.Sum256(testenv.Must(os.ReadFile(path))(t))))
	}
	released := strings.Split(strings.TrimSpace(string(testenv.Must(os.ReadFile(frozen))(t))), "\n")
	if gone := linesLacking(released, now); gone != "" {
		t.Errorf("running minions and stored data rely on these, so put them back as they were:\n%s", gone)
	}
	if added := linesLacking(now, released); added != "" {
		t.Errorf("if these are new, add them to %s:\n%s", frozen, added)
	}
}

func linesLacking(lines, from []string) string {
	lacking := slices.DeleteFunc(slices.Sorted(slices.Values(lines)), func(line string) bool { return slices.Contains(from, line) })
	return strings.Join(lacking, "\n")
}

// A map is described as the repeated message of key and value that it is on the wire.
func describeMessages(messages protoreflect.MessageDescriptors) (lines []string) {
	for i := range messages.Len() {
		message := messages.Get(i)
		for j := range message.Fields().Len() {
			lines = append(lines, describeField(message.Fields().Get(j)))
		}
		lines = slices.Concat(lines, describeMessages(message.Messages()), describeEnums(message.Enums()))
	}
	return lines
}

func describeField(field protoreflect.FieldDescriptor) string {
	kind := field.Kind().String()
	if field.Message() != nil {
		kind = string(field.Message().FullName())
	} else if field.Enum() != nil {
		kind = string(field.Enum().FullName())
	}
	switch oneof := field.ContainingOneof(); {
	case field.Cardinality() == protoreflect.Repeated:
		kind = "repeated " + kind
	case field.HasOptionalKeyword():
		kind = "optional " + kind
	case oneof != nil:
		kind += " in " + string(oneof.Name())
	}
	return fmt.Sprintf("field %s = %d %s", field.FullName(), field.Number(), kind)
}

func describeEnums(enums protoreflect.EnumDescriptors) (lines []string) {
	for i := range enums.Len() {
		for j := range enums.Get(i).Values().Len() {
			member := enums.Get(i).Values().Get(j)
			lines = append(lines, fmt.Sprintf("value %s = %d", member.FullName(), member.Number()))
		}
	}
	return lines
}

func describeServices(services protoreflect.ServiceDescriptors) (lines []string) {
	stream := map[bool]string{true: "stream "}
	for i := range services.Len() {
		for j := range services.Get(i).Methods().Len() {
			m := services.Get(i).Methods().Get(j)
			lines = append(lines, fmt.Sprintf("method %s(%s%s) %s%s",
				m.FullName(), stream[m.IsStreamingClient()], m.Input().FullName(), stream[m.IsStreamingServer()], m.Output().FullName()))
		}
	}
	return lines
}
