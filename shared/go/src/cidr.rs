//! Networks in CIDR notation.

use std::net::IpAddr;

/// An address as written, host bits included, and the length of its prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cidr {
    pub address: IpAddr,
    pub prefix: u8,
}

/// Reads `10.0.0.0/8` as Go's `net.ParseCIDR` does: no zone, and leading zeros only in the prefix length.
pub fn parse_cidr(text: &str) -> Option<Cidr> {
    let (address, prefix) = text.split_once('/').filter(|(_, prefix)| !prefix.starts_with('+'))?;
    let cidr = Cidr { address: address.parse().ok()?, prefix: prefix.parse().ok()? };
    (cidr.prefix <= if cidr.address.is_ipv4() { 32 } else { 128 }).then_some(cidr)
}
