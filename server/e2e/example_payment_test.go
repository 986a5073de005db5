package e2e_test

import (
	"testing"
	"time"

	"github.com/wf/wf/internal/harness"
)

func TestAwaitPayment(t *testing.T) {
	t.Parallel()
	p := harness.Example(t, "await_payment")
	commands := shellCommands(p.Read("README.md"))
	harness.Start(t, p.Command("sh", "-c", "exec "+commands[0])).AwaitLog(p.URL("/rpc"))
	printed := transcript{}
	printed.run(t, p, p.Dir, commands[1:])
	reply := func(command string) harness.Value { return harness.Parse(t, printed.of(t, command)) }

	waiting := reply("it waits").Want(t, "status", "waiting", "waiting_for/0/event", "payment", "waiting_for/0/key", "1042")
	started, _ := time.Parse(time.RFC3339, waiting.At("started_at").String())
	until, _ := time.Parse(time.RFC3339, waiting.At("waiting_for/0/until").String())
	if patience := until.Sub(started); patience != 72*time.Hour {
		t.Errorf("the order waits for %s", patience)
	}
	reply("event send").Want(t, "woke", "1")
	reply("--wait-seconds 60").Want(t, "output", `{"amount":49.9,"reminders":0}`)
	reply("1043").Want(t, "error/message", "order 1043 was never paid")
	const reminder = "reminded bob@example.com of order 1043\n"
	if got := printed.of(t, "cat "); got != "shipped order 1042\n"+reminder+reminder {
		t.Errorf("the shop has noted:\n%s", got)
	}
}
