package harness

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// ServerProgram returns the path of a third party's server, such as "gitea". It is in the
// directory $WF_TEST_SERVERS, or else on the PATH. Without it the test skips, except in CI.
func ServerProgram(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(filepath.Join(os.Getenv("WF_TEST_SERVERS"), name))
	if err != nil && os.Getenv("CI") != "true" {
		t.Skipf("needs %s, on the PATH or in $WF_TEST_SERVERS: %v", name, err)
	}
	check(t, err)
	return path
}

// NPMFile returns the path of a file in the packages of .ci/npm. Outside CI, it skips the test if there is none.
func NPMFile(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(t), ".ci", "npm", "node_modules", name)
	_, err := os.Stat(path)
	if err != nil && os.Getenv("CI") != "true" {
		t.Skipf("needs Node, and npm ci --prefix .ci/npm: %v", err)
	}
	check(t, err)
	return path
}

// AwaitURL returns once the program answers a GET of the address with status 200.
func (p *Process) AwaitURL(url string) {
	p.t.Helper()
	Eventually(p.t, "an answer from "+url, func() bool {
		if p.HasEnded() {
			p.t.Fatalf("%s ended before it served %s:\n%s", p.cmd, url, p.stdout.String())
		}
		_, err := get(url)
		return err == nil
	})
}

// Mailpit is a real mail server, which keeps what it is sent and delivers nothing.
type Mailpit struct {
	// URL is that of its HTTP API, without a path.
	URL      string
	SMTPPort int

	t testing.TB
}

// StartMailpit starts one on loopback ports, with more flags, and returns once it is ready.
// It makes no request of its own, and is killed when the test ends.
func StartMailpit(t testing.TB, flags ...string) *Mailpit {
	t.Helper()
	address := fmt.Sprintf("127.0.0.1:%d", FreePort(t))
	m := &Mailpit{URL: "http://" + address, SMTPPort: FreePort(t), t: t}
	cmd := exec.Command(ServerProgram(t, "mailpit"),
		"--listen", address,
		"--smtp", fmt.Sprintf("127.0.0.1:%d", m.SMTPPort),
		"--database", filepath.Join(t.TempDir(), "mailpit.db"),
		"--disable-version-check",
		"--smtp-disable-rdns")
	cmd.Args = append(cmd.Args, flags...)
	cmd.Env = []string{} // The tester's MP_ variables could name a relay.
	Start(t, cmd).AwaitURL(m.URL + "/readyz")
	// Its two servers start side by side.
	Eventually(t, "Mailpit's SMTP port", func() bool { return isListening(m.SMTPPort) })
	return m
}

// Text returns the reply of its API at a path such as "message/latest/raw".
func (m *Mailpit) Text(path string) string {
	m.t.Helper()
	text, err := get(m.URL + "/api/v1/" + path)
	check(m.t, err)
	return text
}

// Get is Text for a reply in JSON.
func (m *Mailpit) Get(path string) Value {
	m.t.Helper()
	return Parse(m.t, m.Text(path))
}

// get returns the body of a reply with status 200. It leaves no connection open.
func get(url string) (string, error) {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: timeout}
	response, err := client.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("GET %s: %s: %s", url, response.Status, body)
	}
	return string(body), err
}

func isListening(port int) bool {
	conn, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return false
	}
	_ = conn.Close()
	return true
}
