package web

import (
	"net/netip"
	"testing"
)

// The addresses are only classified. Nothing is dialled.
func TestWhichAddressesArePublic(t *testing.T) {
	own := []netip.Addr{netip.MustParseAddr("93.184.216.34")}
	public := []string{
		"1.1.1.1", "9.255.255.255", "11.0.0.0", "100.63.255.255", "100.128.0.0", "172.15.255.255", "172.32.0.0",
		"223.255.255.255", "2606:4700::1111", "::ffff:1.1.1.1", "64:ff9b::101:101",
	}
	special := []string{
		"0.0.0.0", "0.1.2.3", "10.0.0.1", "100.64.0.1", "100.127.255.255", "127.0.0.1", "127.255.255.254",
		"168.63.129.16", "169.254.169.254", "172.16.0.1", "172.31.255.255", "192.0.0.192", "192.0.2.1", "192.88.99.1",
		"192.168.1.1", "198.19.255.255", "198.51.100.1", "203.0.113.1", "224.0.0.1", "240.0.0.1", "255.255.255.255",
		"::", "::1", "fe80::1", "fe80::1%eth0", "fc00::1", "fd00:ec2::254", "fec0::1", "ff02::1", "100::1",
		"2001::1", "2001:db8::1", "3fff::1", "2606:4700::1111%eth0",
		// IPv4 addresses inside IPv6 ones.
		"::ffff:127.0.0.1", "::ffff:10.0.0.1", "::127.0.0.1", "64:ff9b::a00:1", "64:ff9b:1::1", "2002:7f00:1::",
		// The machine's own.
		"93.184.216.34", "::ffff:93.184.216.34",
	}
	for _, text := range public {
		if !isPublic(netip.MustParseAddr(text), own) {
			t.Errorf("%s is refused", text)
		}
	}
	for _, text := range special {
		if isPublic(netip.MustParseAddr(text), own) {
			t.Errorf("%s counts as public", text)
		}
	}
}
