package store

import (
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/wf/wf/core/record"
)

func TestSecretsAreRenewedByOneAtATime(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx, mine, theirs := t.Context(), f.Secrets, f.beside().Secrets
		refused := func(err, want error) {
			t.Helper()
			if !errors.Is(err, want) {
				t.Fatalf("got %v, want %v", err, want)
			}
		}
		secret := func(id, sealed string) record.Secret {
			return record.Secret{ID: id, Kind: "bearer", Sealed: append([]byte(sealed), binary...), UpdatedAt: noon}
		}
		at := func(minutes time.Duration) time.Time { return noon.Add(minutes * time.Minute) }
		first, second, third := secret("b", "1"), secret("b", "2"), secret("b", "3")
		ok(t, mine.Put(ctx, first))
		ok(t, mine.Put(ctx, secret("a", "")))

		ok(t, mine.Lease(ctx, first, at(0), at(1)))
		refused(theirs.Lease(ctx, first, at(0), at(2)), record.ErrConflict)
		ok(t, theirs.Lease(ctx, first, at(1), at(2))) // The first has run out,
		ok(t, mine.Release(ctx, "b", at(1)))          // and its release leaves the second alone.
		refused(mine.Lease(ctx, first, at(1), at(3)), record.ErrConflict)
		ok(t, theirs.Release(ctx, "b", at(2)))
		ok(t, mine.Lease(ctx, first, at(1), at(3)))

		ok(t, mine.Replace(ctx, first, second))
		refused(theirs.Lease(ctx, first, at(1), at(4)), record.ErrConflict)
		ok(t, theirs.Lease(ctx, second, at(1), at(4)))
		ok(t, mine.Put(ctx, third))
		refused(theirs.Replace(ctx, second, first), record.ErrConflict)
		ok(t, theirs.Lease(ctx, third, at(1), at(5)))

		all, err := theirs.List(ctx)
		if ok(t, err); !reflect.DeepEqual(all, []record.Secret{secret("a", ""), third}) {
			t.Fatalf("got %+v", all)
		}
		ok(t, mine.Delete(ctx, "b"))
		refused(mine.Delete(ctx, "b"), record.ErrNotFound)
		refused(theirs.Replace(ctx, third, first), record.ErrConflict)
		_, err = theirs.Get(ctx, "b")
		refused(err, record.ErrNotFound)
	})
}
