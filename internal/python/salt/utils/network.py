import ipaddress
import socket

from salt._brine import link


def _parses(kind, text):
    try:
        kind(text)
    except ValueError:
        return False
    return True


def is_ip(ip):
    return _parses(ipaddress.ip_address, ip)


def is_ipv4(ip):
    return _parses(ipaddress.IPv4Address, ip)


def is_ipv6(ip):
    return _parses(ipaddress.IPv6Address, ip)


def is_subnet(cidr):
    return "/" in str(cidr) and _parses(ipaddress.ip_network, cidr)


def in_subnet(cidr, addr=None):
    addresses = ip_addrs() + ip_addrs6() if addr is None else [addr] if isinstance(addr, str) else addr
    return _parses(ipaddress.ip_network, cidr) and any(ipaddress.ip_address(one) in ipaddress.ip_network(cidr) for one in addresses)


def calc_net(ipaddr, netmask=None):
    return str(ipaddress.ip_network(ipaddr if netmask is None else "{}/{}".format(ipaddr, netmask), strict=False))


def cidr_to_ipv4_netmask(cidr_bits):
    return str(ipaddress.IPv4Network((0, int(cidr_bits))).netmask)


def get_net_size(mask):
    return ipaddress.IPv4Network("0.0.0.0/" + mask).prefixlen


def get_fqhostname():
    return socket.getfqdn()


def interfaces():
    return link.built_in("network.interfaces")


def ip_addrs(interface=None, include_loopback=False):
    return link.built_in("network.ip_addrs", interface=interface, include_loopback=include_loopback)


def ip_addrs6(interface=None, include_loopback=False):
    return link.built_in("network.ip_addrs6", interface=interface, include_loopback=include_loopback)


def subnets(interfaces=None):
    return link.built_in("network.subnets", interfaces)


def hw_addr(iface):
    return link.built_in("network.hw_addr", iface)
