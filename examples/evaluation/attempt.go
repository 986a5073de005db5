package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
)

// These are the files in an attempt's folder, beside wf's store.
const (
	configFile = "wf.config.json"
	apiFile    = "api.json"
	// addressesFile holds the addresses while the servers run.
	addressesFile = "addresses.json"
	// callsFile has a loggedCall on each line.
	callsFile = "calls.jsonl"
	// logFile has the standard error of the host and of wf.
	logFile = "host.log"
)

// attempt is one agent's attempt at a task.
type attempt struct{ dir string }

func (a attempt) file(name string) string { return filepath.Join(a.dir, name) }

func (a attempt) writeJSON(name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(a.file(name), data, 0o644)
}

// addresses has the URLs of an attempt's two servers, without a path.
type addresses struct{ Host, WF string }

func (a attempt) addresses() (addresses, error) {
	data, err := os.ReadFile(a.file(addressesFile))
	if err != nil {
		return addresses{}, fmt.Errorf("no attempt is under way in %s: %w", a.dir, err)
	}
	var found addresses
	err = json.Unmarshal(data, &found)
	return found, err
}

// setUp makes the attempt's folder, which must not exist yet, starts its host, and prints the task.
func (a attempt) setUp(taskName string, out io.Writer) error {
	text, err := taskText(taskName)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := os.Mkdir(a.dir, 0o755); err != nil {
		return err
	}
	log, err := os.Create(a.file(logFile))
	if err != nil {
		return err
	}
	defer log.Close()

	host := exec.Command(self, a.dir, "host", taskName)
	host.Stderr = log
	ready, err := host.StdoutPipe()
	if err != nil {
		return err
	}
	if err := host.Start(); err != nil {
		return err
	}
	if !bufio.NewScanner(ready).Scan() {
		cause, err := os.ReadFile(a.file(logFile))
		return errors.Join(fmt.Errorf("the attempt did not start: %s", cause), err, host.Wait())
	}
	_, err = fmt.Fprint(out, text)
	return err
}

// tellHost sends the host the command judge or stop, and prints its answer.
func (a attempt) tellHost(command string, out io.Writer) error {
	at, err := a.addresses()
	if err != nil {
		return err
	}
	reply, err := http.Post(at.Host+"/attempt/"+command, "", nil)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if err != nil {
		return err
	}
	if reply.StatusCode != http.StatusOK {
		return errors.New(string(text))
	}
	_, err = out.Write(text)
	return err
}
