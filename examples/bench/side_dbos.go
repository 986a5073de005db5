package main

import (
	"context"
	"database/sql"
	"path/filepath"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	_ "github.com/dbos-inc/dbos-transact-golang/dbos/driver/sqlite"
)

// dbosConfig leaves PostgreSQL to DBOS's defaults. On SQLite it hands DBOS a pool, because DBOS
// sets synchronous=NORMAL on one that it opens itself. The other options are those that DBOS would
// choose, except for one connection in place of eight, which wait for each other's locks and are slower.
func dbosConfig(s spec) (dbos.Config, error) {
	config := dbos.Config{
		AppName:            "bench",
		ApplicationVersion: "1",
		DatabaseURL:        s.Database,
		Logger:             errorLogger(),
	}
	if s.Database != "" {
		return config, nil
	}
	const dbosOptions = "&_pragma=foreign_keys(ON)&_txlock=immediate"
	db, err := sql.Open("sqlite", filepath.Join(s.Dir, "dbos.db")+durableOptions+dbosOptions)
	if err != nil {
		return dbos.Config{}, err
	}
	db.SetMaxOpenConns(1)
	config.SQLiteSystemDB = db
	return config, nil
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
	if err := dbos.Launch(engine); err != nil {
		return nil, err
	}
	run := func(_ context.Context, n int) error {
		handle, err := dbos.RunWorkflow(engine, tenStepsInDBOS, number{N: n})
		if err != nil {
			return err
		}
		output, err := handle.GetResult()
		if err != nil {
			return err
		}
		return output.verify(n + steps)
	}
	return &side{
		operations: map[string]operation{"run": run},
		close:      func() error { return dbos.Shutdown(engine, 10*time.Second) },
	}, nil
}

// tenStepsInDBOS does what the workflow "ten" does in wf.
func tenStepsInDBOS(ctx dbos.Context, value number) (number, error) {
	for range steps {
		next, err := dbos.RunAsStep(ctx, func(context.Context) (number, error) { return value.next(), nil })
		if err != nil {
			return number{}, err
		}
		value = next
	}
	return value, nil
}
