package main

import (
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

// These figures come from Linux's /proc. Elsewhere they are NaN, and are
// reported as not measured.

const megabyte = 1e6

func procField(path, name string) string {
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func parsed(text string) float64 {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return math.NaN()
	}
	return x
}

func procMegabytes(path, name string) float64 {
	return parsed(strings.TrimSuffix(procField(path, name), " kB")) * 1024 / megabyte
}

// residentMegabytes includes the pages of the program's own file.
func residentMegabytes(pid int) float64 {
	return procMegabytes(fmt.Sprintf("/proc/%d/status", pid), "VmRSS")
}

// cpuMilliseconds is a process's user and system time, which comes in ticks of 10 ms.
func cpuMilliseconds(pid int) float64 {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(string(text[strings.LastIndexByte(string(text), ')')+1:]))
	if len(fields) < 13 {
		return math.NaN()
	}
	return (parsed(fields[11]) + parsed(fields[12])) * 10
}

func hardware(dir string) string {
	kernel, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	disk, _ := exec.Command("findmnt", "--noheadings", "--output", "FSTYPE", "--target", dir).Output()
	return fmt.Sprintf("Hardware: %d cores of %s, %s GB of memory, stores on %s; %s/%s %s, %s, %s, %s.",
		runtime.NumCPU(), cmp.Or(procField("/proc/cpuinfo", "model name"), "an unknown processor"),
		digits(procMegabytes("/proc/meminfo", "MemTotal")/1000), cmp.Or(strings.TrimSpace(string(disk)), "an unknown file system"),
		runtime.GOOS, runtime.GOARCH, strings.TrimSpace(string(kernel)), runtime.Version(),
		moduleVersion("modernc.org/sqlite"), moduleVersion("github.com/dbos-inc/dbos-transact-golang"))
}

func moduleVersion(path string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path == path {
				return path + " " + module.Version
			}
		}
	}
	return path
}
