package server

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"syscall"
)

// errBindChecked stops net.ListenConfig before it listens.
var errBindChecked = errors.New("the address was only checked")

// checkBind reports why listening on a TCP address would fail, such as a port in
// use. It binds a socket and closes it without listening, so no client can connect.
//
// It lets a second server fail before it opens, and perhaps upgrades, the store
// of the first. It reserves nothing, so the real listen may still fail.
func checkBind(ctx context.Context, address string) error {
	// Control gets the socket with the options of a real listener, before it is bound.
	probe := net.ListenConfig{Control: func(network, resolved string, socket syscall.RawConn) error {
		target, ok := socketAddress(network, resolved)
		if !ok {
			return errBindChecked
		}
		var bindErr error
		if err := socket.Control(func(fd uintptr) { bindErr = bindWith(syscall.Bind, fd, target) }); err != nil {
			return err
		}
		if bindErr != nil {
			return os.NewSyscallError("bind", bindErr)
		}
		return errBindChecked
	}}
	_, err := probe.Listen(ctx, "tcp", address)
	if errors.Is(err, errBindChecked) {
		return nil
	}
	return err
}

// bindWith calls syscall.Bind, whose socket is an int on Unix and a Handle on Windows.
func bindWith[FD ~int | ~uintptr](bind func(FD, syscall.Sockaddr) error, fd uintptr, to syscall.Sockaddr) error {
	return bind(FD(fd), to)
}

// socketAddress converts an IP address and port for a socket of the network
// "tcp4" or "tcp6". It declines an address with a zone, such as fe80::1%eth0,
// which is then left to the real listen.
func socketAddress(network, address string) (syscall.Sockaddr, bool) {
	parsed, err := netip.ParseAddrPort(address)
	if err != nil || parsed.Addr().Zone() != "" {
		return nil, false
	}
	ip := parsed.Addr()
	port := int(parsed.Port())
	switch {
	case network == "tcp4" && ip.IsUnspecified():
		return &syscall.SockaddrInet4{Port: port}, true
	case network == "tcp4":
		return &syscall.SockaddrInet4{Port: port, Addr: ip.As4()}, true
	case ip.IsUnspecified(): // Go serves 0.0.0.0 from an IPv6 socket that takes both families.
		return &syscall.SockaddrInet6{Port: port}, true
	}
	return &syscall.SockaddrInet6{Port: port, Addr: ip.As16()}, true
}
