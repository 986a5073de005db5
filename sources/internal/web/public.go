package web

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"syscall"
	"time"
)

// ErrNotPublic is in the error of a connection that a public Transport has refused to make.
var ErrNotPublic = errors.New("not a public address")

// NewPublicTransport returns a Transport that connects only to public addresses.
//
// It judges the address that is about to be dialled, so no name can resolve to one address for
// the test and to another for the connection. It uses no proxy, because a proxy would resolve
// the name itself.
func NewPublicTransport(timeout time.Duration) *Transport {
	t := NewTransport(timeout)
	dialer := &net.Dialer{Timeout: timeout, Control: refuseUnlessPublic}
	for _, pool := range []*http.Transport{t.pool, t.http1Pool} {
		pool.Proxy = nil
		pool.DialContext = dialer.DialContext
	}
	return t
}

// refuseUnlessPublic runs after a name has been resolved, and before anything is sent.
func refuseUnlessPublic(_, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	if err != nil {
		return ErrNotPublic
	}
	own, err := ownAddresses()
	if err != nil {
		return fmt.Errorf("this machine's own addresses can't be listed: %w", err)
	}
	if !isPublic(target.Addr(), own) {
		return ErrNotPublic
	}
	return nil
}

// ownAddresses returns the addresses of this machine's interfaces. They may change, so they are not cached.
func ownAddresses() ([]netip.Addr, error) {
	assigned, err := net.InterfaceAddrs()
	if err != nil {
		return nil, err
	}
	var own []netip.Addr
	for _, each := range assigned {
		if prefix, err := netip.ParsePrefix(each.String()); err == nil {
			own = append(own, prefix.Addr().Unmap())
		}
	}
	return own, nil
}

// isPublic reports whether an address is that of another machine on the internet. This machine's
// own addresses don't count even if they are public, because a call to one passes no firewall.
func isPublic(address netip.Addr, own []netip.Addr) bool {
	ranges := addressRanges()
	address = address.Unmap()
	if ranges.nat64.Contains(address) {
		// A gateway passes this on to the IPv4 address in its last four bytes.
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	// No prefix contains an address with a zone, or the zero Addr.
	isInternet := address.Is4() || ranges.globalIPv6.Contains(address)
	isSpecial := slices.ContainsFunc(ranges.special, func(p netip.Prefix) bool { return p.Contains(address) })
	return isInternet && !isSpecial && !slices.Contains(own, address)
}

type ranges struct {
	// globalIPv6 has all of the internet's IPv6 addresses. The loopback, link-local,
	// unique local and multicast ones are outside it.
	globalIPv6 netip.Prefix
	nat64      netip.Prefix
	special    []netip.Prefix
}

// addressRanges parses the ranges at first use, so that other commands don't pay for it.
var addressRanges = sync.OnceValue(func() ranges {
	parse := netip.MustParsePrefix
	return ranges{
		globalIPv6: parse("2000::/3"),
		nat64:      parse("64:ff9b::/96"),
		special: []netip.Prefix{
			parse("0.0.0.0/8"),        // this network
			parse("10.0.0.0/8"),       // private
			parse("100.64.0.0/10"),    // carrier-grade NAT
			parse("127.0.0.0/8"),      // loopback
			parse("168.63.129.16/32"), // Azure's services for a virtual machine
			parse("169.254.0.0/16"),   // link-local, with the clouds' metadata services
			parse("172.16.0.0/12"),    // private
			parse("192.0.0.0/24"),     // protocol assignments
			parse("192.0.2.0/24"),     // documentation
			parse("192.88.99.0/24"),   // 6to4 relays
			parse("192.168.0.0/16"),   // private
			parse("198.18.0.0/15"),    // benchmarks
			parse("198.51.100.0/24"),  // documentation
			parse("203.0.113.0/24"),   // documentation
			parse("224.0.0.0/4"),      // multicast
			parse("240.0.0.0/4"),      // reserved, and broadcast
			parse("2001::/23"),        // protocol assignments, with Teredo
			parse("2001:db8::/32"),    // documentation
			parse("2002::/16"),        // 6to4, which can wrap any IPv4 address
			parse("3fff::/20"),        // documentation
		},
	}
})
