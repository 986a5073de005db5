package logs_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"strings"
	"testing"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/server/internal/logs"
)

// refusing refuses every operation with its code.
type refusing string

func (code refusing) Invoke(context.Context, string, json.RawMessage) (json.RawMessage, error) {
	return nil, diag.Errorf(string(code), "no")
}

func TestTheDefaultLogShowsThatANewerWfIsNeeded(t *testing.T) {
	for code, want := range map[string]bool{diag.NeedsNewerWf: true, diag.NotFound: false} {
		var log strings.Builder
		api := logs.Operations(refusing(code), slog.New(slog.NewTextHandler(&log, nil)))
		_, _ = api.Invoke(t.Context(), "run.start", []byte("{}"))
		if strings.Contains(log.String(), "result="+code) != want {
			t.Errorf("after %s, the log is %q", code, log.String())
		}
	}
}

// replying answers every operation with itself.
type replying string

func (reply replying) Invoke(context.Context, string, json.RawMessage) (json.RawMessage, error) {
	return []byte(reply), nil
}

func TestTheLogTellsAPlanFromAnApply(t *testing.T) {
	for confirm, want := range map[string]string{"true": "plan=false applied=true", "false": "plan=true applied=false"} {
		var log strings.Builder
		api := logs.Operations(replying(`{"applied": `+confirm+`}`), slog.New(slog.NewTextHandler(&log, nil)))
		_, _ = api.Invoke(t.Context(), "project.apply", []byte(`{"name": "shop", "environment": "qa", "confirm": `+confirm+`}`))
		if !strings.Contains(log.String(), "id=shop environment=qa "+want) {
			t.Errorf("with confirm %s, the log is %q", confirm, log.String())
		}
	}
}
