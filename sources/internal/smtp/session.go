package smtp

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/smtp"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/auth"
)

const (
	// connectTimeout bounds all that comes before the message. The rest has the step's timeout.
	connectTimeout = 30 * time.Second
	// quitTimeout bounds the goodbye, which changes no result.
	quitTimeout = time.Second
	// maxReplyBytes bounds all that a server says in one session.
	maxReplyBytes = 4 << 20
)

// stage names what a session is doing, as a failure's message and data show it.
type stage string

const (
	stageConnect   stage = "connect"
	stageLogin     stage = "login"
	stageSender    stage = "sender"
	stageRecipient stage = "recipient"
	stageMessage   stage = "message"
)

// session is one connection to a mail server, which sends one message at most.
type session struct {
	account *account
	conn    net.Conn
	client  *smtp.Client
	// stopWatching releases the context that open was given.
	stopWatching func() bool

	stage stage
	// recipient is the one that is being offered, at stageRecipient.
	recipient string
	// isHandedOver says that the line which ends the message may have left.
	isHandedOver bool
}

// open connects, starts TLS and logs in, as the account says. The connection ends
// with ctx. The caller must call close, also after an error.
func (s *session) open(ctx context.Context, credential *auth.Credential) error {
	s.stage = stageConnect
	deadline := time.Now().Add(connectTimeout)
	dialer := net.Dialer{Deadline: deadline}
	conn, err := dialer.DialContext(ctx, "tcp", s.account.address())
	if err != nil {
		return err
	}
	s.conn = conn
	s.stopWatching = context.AfterFunc(ctx, func() { _ = conn.Close() })

	_ = conn.SetDeadline(deadline) // It fails only on a closed connection, as the next read does.
	if err := s.greet(); err != nil {
		return err
	}
	if credential.User != "" {
		s.stage = stageLogin
		if err := s.client.Auth(&login{user: credential.User, password: credential.Password}); err != nil {
			return err
		}
	}
	return conn.SetDeadline(time.Time{})
}

// greet exchanges the greetings. Unless the account says "none", it fails or leaves the connection in TLS.
func (s *session) greet() error {
	tlsConfig := &tls.Config{ServerName: s.account.host}
	var conn net.Conn = &limitedConn{Conn: s.conn, left: maxReplyBytes}
	if s.account.tls == tlsImplicit {
		conn = tls.Client(conn, tlsConfig)
	}
	client, err := smtp.NewClient(conn, s.account.host)
	if err != nil {
		return explainGreeting(err, s.account.tls)
	}
	s.client = client
	if err := client.Hello(helloName(conn.LocalAddr())); err != nil {
		return err
	}
	if s.account.tls != tlsUpgrade {
		return nil
	}
	if offered, _ := client.Extension("STARTTLS"); !offered {
		return errors.New(`it doesn't offer STARTTLS; "tls": "none" would send mail unencrypted`)
	}
	return client.StartTLS(tlsConfig)
}

// explainGreeting adds the fix to the errors that come from the wrong "tls" for a port.
func explainGreeting(err error, mode string) error {
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return fmt.Errorf(`%w; this port may need "tls": "starttls"`, err)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) && mode != tlsImplicit {
		return fmt.Errorf(`it sent no greeting in %s; this port may need "tls": "tls"`, connectTimeout)
	}
	return err
}

// helloName is this machine's full name, or else its address, as RFC 5321 asks. Some servers refuse "localhost".
func helloName(local net.Addr) string {
	if name, _ := os.Hostname(); strings.Contains(name, ".") {
		return name
	}
	ip := local.(*net.TCPAddr).IP
	if ip.To4() == nil {
		return "[IPv6:" + ip.String() + "]"
	}
	return "[" + ip.String() + "]"
}

// send offers the envelope and then the message. It stops at the first refusal, so nobody gets a
// message that one recipient is refused.
func (s *session) send(m *message) error {
	if err := s.checkSupport(m); err != nil {
		return err
	}
	s.stage = stageSender
	if err := s.client.Mail(m.sender); err != nil {
		return err
	}
	s.stage = stageRecipient
	for _, recipient := range m.recipients {
		s.recipient = recipient
		if err := s.client.Rcpt(recipient); err != nil {
			return err
		}
	}

	s.stage = stageMessage
	body, err := s.client.Data()
	if err != nil {
		return err
	}
	if _, err := io.Copy(body, m.data.Open()); err != nil {
		return err
	}
	// The flush keeps the doubt to the last line alone.
	if err := s.client.Text.W.Flush(); err != nil {
		return err
	}
	s.isHandedOver = true
	err = body.Close()
	if replyCode(err)/100 == 2 { // net/smtp takes only 250 as a success.
		return nil
	}
	return err
}

// checkSupport refuses a message that the server has said it can't take.
func (s *session) checkSupport(m *message) error {
	_, size := s.client.Extension("SIZE")
	limit, _ := strconv.ParseInt(size, 10, 64) // Zero is no limit.
	if limit > 0 && m.data.Size > limit {
		return &localError{code: diag.TooLarge,
			message: fmt.Sprintf("the message has %d bytes, which exceeds the mail server's limit of %d", m.data.Size, limit)}
	}
	takesUTF8, _ := s.client.Extension("SMTPUTF8")
	for _, address := range slices.Concat([]string{m.sender}, m.recipients) {
		if !takesUTF8 && !isASCII(address) {
			return &localError{code: capability.InvalidInput,
				message: fmt.Sprintf("the mail server takes only ASCII addresses (it has no SMTPUTF8), and %q is not one", address)}
		}
	}
	return nil
}

// close says goodbye and ends the connection. A server drops a message that has not been ended.
func (s *session) close() {
	if s.conn == nil {
		return
	}
	// In the middle of a message, net/textproto would end it before it sent QUIT.
	isMidMessage := s.stage == stageMessage && !s.isHandedOver
	if s.client != nil && !isMidMessage {
		_ = s.conn.SetDeadline(time.Now().Add(quitTimeout))
		_ = s.client.Quit()
	}
	s.stopWatching()
	_ = s.conn.Close()
}

// limitedConn fails once a number of bytes has been read. net/textproto would read a reply without end.
type limitedConn struct {
	net.Conn
	left int
}

func (c *limitedConn) Read(buffer []byte) (int, error) {
	if c.left <= 0 {
		return 0, fmt.Errorf("its replies exceed %d bytes", maxReplyBytes)
	}
	n, err := c.Conn.Read(buffer)
	c.left -= n
	return n, err
}
