package smtp

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/mail"
	"net/textproto"
	"strings"
	"time"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/sources/internal/upload"
)

// input is that of send. See inputSchema.
type input struct {
	To          addressList `json:"to"`
	Cc          addressList `json:"cc"`
	Bcc         addressList `json:"bcc"`
	ReplyTo     addressList `json:"reply_to"`
	Subject     string      `json:"subject"`
	Text        string      `json:"text"`
	Markdown    string      `json:"markdown"`
	HTML        string      `json:"html"`
	Attachments []object    `json:"attachments"`
}

// addressList is written as one string or as a list of them.
type addressList []string

func (l *addressList) UnmarshalJSON(data []byte) error {
	var single string
	if json.Unmarshal(data, &single) == nil {
		*l = addressList{single}
		return nil
	}
	return json.Unmarshal(data, (*[]string)(l))
}

// message is a mail that is ready to send.
type message struct {
	id string
	// sender and recipients are the envelope: bare addresses, as the protocol's commands take them.
	sender     string
	recipients []string
	// data is the headers and the body.
	data upload.Content
}

// buildMessage makes the message of a call.
func buildMessage(from *mail.Address, call capability.Call, files *upload.Reader) (*message, error) {
	var in input
	if err := json.Unmarshal(call.Input, &in); err != nil {
		return nil, err
	}
	body, err := in.body(files)
	if err != nil {
		return nil, err
	}
	m := &message{id: messageID(from, call), sender: bareAddress(from)}
	header := body.Header
	m.recipients, err = in.addAddresses(header)
	if err != nil {
		return nil, err
	}
	header.Set("From", from.String())
	header.Set("Subject", encodeText(in.Subject))
	header.Set("Date", time.Now().Format(time.RFC1123Z))
	header.Set("Message-Id", "<"+m.id+">")
	header.Set("Mime-Version", "1.0")

	var head bytes.Buffer
	writeHeaders(&head, header)
	m.data = upload.Join(upload.Bytes(head.Bytes()), body.Content)
	return m, nil
}

// addAddresses sets the headers that name people, and returns the recipients, each once.
func (in input) addAddresses(header textproto.MIMEHeader) ([]string, error) {
	fields := []struct {
		key, header string
		list        addressList
		receives    bool
	}{
		{key: "to", header: "To", list: in.To, receives: true},
		{key: "cc", header: "Cc", list: in.Cc, receives: true},
		{key: "bcc", list: in.Bcc, receives: true},
		{key: "reply_to", header: "Reply-To", list: in.ReplyTo},
	}
	var recipients []string
	isRecipient := map[string]bool{}
	for _, field := range fields {
		var encoded []string
		for _, text := range field.list {
			address, err := parseAddress(text)
			if err != nil {
				return nil, fmt.Errorf("%s: %.200q %w", field.key, text, err)
			}
			encoded = append(encoded, address.String())
			bare := bareAddress(address)
			if field.receives && !isRecipient[bare] {
				isRecipient[bare] = true
				recipients = append(recipients, bare)
			}
		}
		if field.header != "" && encoded != nil {
			header.Set(field.header, strings.Join(encoded, ","+fold))
		}
	}
	if recipients == nil {
		return nil, errors.New(`the message has no recipient in "to", "cc" or "bcc"`)
	}
	return recipients, nil
}

// messageID is the same for every attempt of a step, so that a mailbox can spot a repeat.
// Outside a run it is random.
func messageID(from *mail.Address, call capability.Call) string {
	run := call.Run
	if run == "" {
		run = rand.Text()
	}
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q ", run, call.Step)
	hash.Write(call.Input)
	domain := from.Address[strings.LastIndex(from.Address, "@")+1:]
	return fmt.Sprintf("%x@%s", hash.Sum(nil)[:16], domain)
}
