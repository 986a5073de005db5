package main

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	_ "github.com/dbos-inc/dbos-transact-golang/dbos/driver/sqlite"
)

// dbosConfig leaves PostgreSQL to DBOS's defaults. On SQLite it hands DBOS a pool,
// because DBOS sets synchronous=NORMAL on one that it opens itself. The other options
// are those that it would choose, but for one connection in place of eight, which
// wait for each other's locks and are slower.
func dbosConfig(s spec) (config dbos.Config, err error) {
	config = dbos.Config{AppName: "bench", ApplicationVersion: "1", DatabaseURL: s.Database, Logger: quiet()}
	if s.Database != "" {
		return config, nil
	}
	db, err := sql.Open("sqlite", filepath.Join(s.Dir, "dbos.db")+durable+"&_pragma=foreign_keys(ON)&_txlock=immediate")
	if err == nil {
		db.SetMaxOpenConns(1)
		config.SQLiteSystemDB = db
	}
	return config, err
}

func openDBOS(ctx context.Context, s spec) (*side, error) {
	config, err := dbosConfig(s)
	if err != nil {
		return nil, err
	}
	engine, err := dbos.NewContext(ctx, config)
	if err != nil {
		return nil, err
	}
	dbos.RegisterWorkflow(engine, tenStepsInDBOS)
	run := func(_ context.Context, n int) error {
		handle, err := dbos.RunWorkflow(engine, tenStepsInDBOS, number{n})
		if err != nil {
			return err
		}
		output, err := handle.GetResult()
		if err != nil {
			return err
		}
		return output.is(n + steps)
	}
	return &side{
		operations: map[string]operation{"run": run},
		close:      func() error { return dbos.Shutdown(engine, 10*time.Second) },
	}, dbos.Launch(engine)
}

func tenStepsInDBOS(ctx dbos.Context, value number) (_ number, err error) {
	for i := 0; i < steps && err == nil; i++ {
		value, err = dbos.RunAsStep(ctx, func(context.Context) (number, error) { return value.next(), nil })
	}
	return value, err
}

// number is every step's input and output. A step adds one, so that a run's
// output shows that each was fed by the one before.
type number struct {
	N int `json:"n"`
}

func (v number) next() number { return number{v.N + 1} }

func (v number) is(want int) error {
	if v.N != want {
		return fmt.Errorf("the output is %d, and should be %d", v.N, want)
	}
	return nil
}

func quiet() *slog.Logger {
	return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
}
