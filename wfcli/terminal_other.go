//go:build !windows

package wfcli

import "os"

func enableEscapes(*os.File) bool { return true }
