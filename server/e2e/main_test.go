package e2e_test

import (
	"testing"

	"github.com/wf/wf/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
