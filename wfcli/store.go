package wfcli

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/wf/wf/server"
	"github.com/wf/wf/wfcli/internal/object"
)

func mountStoreCommands(root *cli.Command) {
	mount(root, "store.copy", &cli.Command{
		Usage: "Copy the config's SQLite store to an empty PostgreSQL database. Stop its servers first.", ArgsUsage: "URL",
		Action: action((*session).copyStore),
	})
}

type copyReply struct {
	Store string         `json:"store"`
	Rows  map[string]int `json:"rows"`
	Next  []string       `json:"next"`
}

func (s *session) copyStore() error {
	url := s.cli.Args().First()
	if s.cli.NArg() != 1 || !strings.HasPrefix(url, "postgres://") && !strings.HasPrefix(url, "postgresql://") {
		return s.usagef("'%s' takes one URL, such as postgres://wf@db.example.com/wf; the password may be in $PGPASSWORD", s.cli.Command.HelpName)
	}
	cfg, err := s.configForStore()
	if err != nil {
		return err
	}
	ctx, release := untilSignal(s.cli.Context)
	defer release()
	copied, err := server.CopyStore(ctx, cfg, url)
	if err != nil {
		return err
	}
	reply := copyReply{copied.Location, copied.Rows, []string{
		`Set server.store to {"kind": "postgres", "url_env": "WF_DATABASE_URL"}, and that variable to the URL.`,
		fmt.Sprintf("The old store no longer opens, so that no run goes on twice. To go back to it instead, delete %s.", copied.Marker),
	}}
	if copied.KeyFile != "" {
		reply.Next = append(reply.Next, fmt.Sprintf("Give every node the key of the auth records in $WF_STORE_KEY. If the old store had no such variable, it is the text of %s; a backup has no key.", copied.KeyFile))
	}
	return s.print(object.Encode(reply), nil)
}
