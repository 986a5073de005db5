package main

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
)

// The figures in this file come from Linux's /proc. Elsewhere they are NaN, and are reported as
// not measured. That is why errors are ignored here.

const megabyte = 1e6

// procField returns a value from a file whose lines have the form "name: value", or "".
func procField(path, name string) string {
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		key, value, _ := strings.Cut(line, ":")
		if strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func floatOrNaN(text string) float64 {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return math.NaN()
	}
	return x
}

// procMegabytes converts a field in "kB", by which Linux means 1,024 bytes.
func procMegabytes(path, name string) float64 {
	kibibytes := floatOrNaN(strings.TrimSuffix(procField(path, name), " kB"))
	return kibibytes * 1024 / megabyte
}

// residentMegabytes includes the pages of the program's own file.
func residentMegabytes(pid int) float64 {
	return procMegabytes(fmt.Sprintf("/proc/%d/status", pid), "VmRSS")
}

// peakMegabytes is the most that residentMegabytes has been.
func peakMegabytes(pid int) float64 {
	return procMegabytes(fmt.Sprintf("/proc/%d/status", pid), "VmHWM")
}

// cpuMilliseconds returns a process's user and system time.
func cpuMilliseconds(pid int) float64 {
	// The fields are counted from the end of the program's name, which may hold spaces.
	const (
		userField   = 11
		systemField = 12
		tickMS      = 10
	)
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	afterName := text[bytes.LastIndexByte(text, ')')+1:]
	fields := strings.Fields(string(afterName))
	if len(fields) <= systemField {
		return math.NaN()
	}
	return (floatOrNaN(fields[userField]) + floatOrNaN(fields[systemField])) * tickMS
}

// describeHardware returns the report's last line. dir is where the stores were.
func describeHardware(dir string) string {
	processor := cmp.Or(procField("/proc/cpuinfo", "model name"), "an unknown processor")
	gigabytes := procMegabytes("/proc/meminfo", "MemTotal") / 1000
	mount, _ := exec.Command("findmnt", "--noheadings", "--output", "FSTYPE", "--target", dir).Output()
	fileSystem := cmp.Or(strings.TrimSpace(string(mount)), "an unknown file system")
	kernel, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	return fmt.Sprintf("Hardware: %d cores of %s, %s GB of memory, stores on %s; %s/%s %s, %s, %s, %s.",
		runtime.NumCPU(), processor, formatFigure(gigabytes), fileSystem,
		runtime.GOOS, runtime.GOARCH, bytes.TrimSpace(kernel), runtime.Version(),
		moduleVersion("modernc.org/sqlite"), moduleVersion("github.com/dbos-inc/dbos-transact-golang"))
}

// moduleVersion returns a dependency's path, with its version if the build has recorded one.
func moduleVersion(path string) string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return path
	}
	for _, module := range info.Deps {
		if module.Path == path {
			return path + " " + module.Version
		}
	}
	return path
}
