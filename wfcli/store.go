package wfcli

import (
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/wf/wf/server"
	"github.com/wf/wf/wfcli/internal/object"
)

func copyStoreCommand() *cli.Command {
	return &cli.Command{
		Usage:     "Copy the config's SQLite store to an empty PostgreSQL database. Stop its servers first.",
		ArgsUsage: "URL",
		Action:    action((*session).copyStore),
	}
}

// copyReply is the reply of "wf store copy".
type copyReply struct {
	Store string `json:"store"`
	// Rows counts the copied rows by table.
	Rows map[string]int `json:"rows"`
	// Next says in sentences what the user must still do.
	Next []string `json:"next"`
}

func (s *session) copyStore() error {
	address := s.cli.Args().First()
	isPostgres := strings.HasPrefix(address, "postgres://") || strings.HasPrefix(address, "postgresql://")
	if s.cli.NArg() != 1 || !isPostgres {
		const format = "'%s' takes one URL, such as postgres://wf@db.example.com/wf; the password may be in $PGPASSWORD"
		return s.usagef(format, s.cli.Command.HelpName)
	}
	cfg, err := s.configForStore()
	if err != nil {
		return err
	}
	ctx, release := untilSignal(s.cli.Context)
	defer release()
	copied, err := server.CopyStore(ctx, cfg, address)
	if err != nil {
		return err
	}
	reply := copyReply{
		Store: copied.Location,
		Rows:  copied.Rows,
		Next:  stepsAfterCopy(copied.Marker, copied.KeyFile),
	}
	return s.print(object.Encode(reply), nil)
}

// stepsAfterCopy takes the file that keeps the old store shut, and the file with its key, if it has one.
func stepsAfterCopy(marker, keyFile string) []string {
	steps := []string{
		`Set server.store to {"kind": "postgres", "url_env": "WF_DATABASE_URL"}, and that variable to the URL.`,
		"The old store no longer opens, so that no run goes on twice. " +
			"To go back to it instead, delete " + marker + ".",
	}
	if keyFile != "" {
		steps = append(steps, "Give every node the key of the auth records and the webhooks' secrets in $WF_STORE_KEY. "+
			"If the old store had no such variable, it is the text of "+keyFile+"; a backup has no key.")
	}
	return steps
}
