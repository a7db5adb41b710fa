// Package host is the only door to the managed machine. Code that holds a
// Reader can look at the machine; only code that holds a Writer can change it.
package host

// Reader looks at the machine.
type Reader struct{ accounts *accounts }

// Writer changes the machine.
type Writer struct{ Reader }

// Open returns the door to this machine. Only the framework calls it.
func Open() Writer { return Writer{Reader{newAccounts()}} }
