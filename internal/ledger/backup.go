package ledger

import "context"

// TryWrite commits a write, to show that the ledger takes one.
func (l *Ledger) TryWrite(ctx context.Context) error { return l.db.Write(ctx, l.markBusy) }
