//! IP addresses and CIDR networks.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use capi_check_go::{Cidr, parse_cidr};

use super::{Args, Function, Overload, Since, function, introduced, method};
use crate::cel::cost::Price;
use crate::cel::types::Type::{self, Bool, Int, Ip, String as Text};
use crate::cel::value::{Fault, Outcome, Val};

/// Before this, `containsCIDR` is false for a network that lies inside but starts at another address.
const CONTAINS_ANY_START: Since = Since::Linked(33);

pub(super) fn declare() -> Vec<Overload> {
    let test = |name, code| method(name, &[Ip], Bool, code);
    let contains_cidr =
        |inner, code: Function| method("containsCIDR", &[Type::Cidr, inner], Bool, code).priced(Price::ContainsCidr);
    let all = [
        function("ip", &[Text], Ip, |args| address(args, 0).map(Val::Ip)).priced(Price::Scan),
        function("isIP", &[Text], Bool, |args| Ok(Val::Bool(address(args, 0).is_ok()))).priced(Price::Scan),
        function("ip.isCanonical", &[Text], Bool, |args| Ok(Val::Bool(address(args, 0)?.to_string() == args.text(0)?)))
            .priced(Price::DoubleScan),
        function("string", &[Ip], Text, |args| args.new_text(&address(args, 0)?.to_string())),
        method("family", &[Ip], Int, |args| Ok(Val::Int(if address(args, 0)?.is_ipv4() { 4 } else { 6 }))),
        test("isUnspecified", |args| Ok(Val::Bool(address(args, 0)?.is_unspecified()))),
        test("isLoopback", |args| Ok(Val::Bool(address(args, 0)?.is_loopback()))),
        test("isLinkLocalMulticast", |args| Ok(Val::Bool(is_link_local_multicast(address(args, 0)?)))),
        test("isLinkLocalUnicast", |args| Ok(Val::Bool(is_link_local_unicast(address(args, 0)?)))),
        test("isGlobalUnicast", |args| Ok(Val::Bool(is_global_unicast(address(args, 0)?)))),
        function("cidr", &[Text], Type::Cidr, |args| network(args, 0).map(Val::Cidr)).priced(Price::Scan),
        function("isCIDR", &[Text], Bool, |args| Ok(Val::Bool(network(args, 0).is_ok()))).priced(Price::Scan),
        function("string", &[Type::Cidr], Text, |args| {
            network(args, 0).and_then(|cidr| args.new_text(&format!("{}/{}", cidr.address, cidr.prefix)))
        }),
        method("ip", &[Type::Cidr], Ip, |args| Ok(Val::Ip(network(args, 0)?.address))),
        method("prefixLength", &[Type::Cidr], Int, |args| Ok(Val::Int(network(args, 0)?.prefix.into()))),
        method("masked", &[Type::Cidr], Type::Cidr, |args| Ok(Val::Cidr(masked(network(args, 0)?)))),
        method("containsIP", &[Type::Cidr, Text], Bool, contains_address).priced(Price::ContainsIp),
        method("containsIP", &[Type::Cidr, Ip], Bool, contains_address).priced(Price::ContainsIp),
        contains_cidr(Text, starts_with_network).until(CONTAINS_ANY_START),
        contains_cidr(Type::Cidr, starts_with_network).until(CONTAINS_ANY_START),
        contains_cidr(Text, contains_network),
        contains_cidr(Type::Cidr, contains_network),
    ];
    introduced(Since::NETWORK, all)
}

fn address(args: &Args, index: usize) -> Outcome<IpAddr> {
    match args.values[index] {
        Val::Ip(address) => Ok(address),
        _ => parse_address(args.text(index)?).ok_or(Fault::error("a string is not an IP address")),
    }
}

fn network(args: &Args, index: usize) -> Outcome<Cidr> {
    match args.values[index] {
        Val::Cidr(network) => Ok(network),
        _ => parse_network(args.text(index)?).ok_or(Fault::error("a string is not a network in CIDR notation")),
    }
}

/// An IPv4 address in IPv6 form is refused.
fn parse_address(text: &str) -> Option<IpAddr> {
    text.parse().ok().filter(|address: &IpAddr| address.to_canonical() == *address)
}

fn contains_address(args: &Args) -> Outcome {
    Ok(Val::Bool(contains(network(args, 0)?, address(args, 1)?)))
}

fn contains_network(args: &Args) -> Outcome {
    let (outer, inner) = (network(args, 0)?, network(args, 1)?);
    Ok(Val::Bool(outer.prefix <= inner.prefix && contains(outer, inner.address)))
}

fn starts_with_network(args: &Args) -> Outcome {
    let (outer, inner) = (network(args, 0)?, network(args, 1)?);
    Ok(Val::Bool(outer.prefix <= inner.prefix && masked(outer).address == inner.address))
}

fn is_link_local_multicast(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.octets().starts_with(&[224, 0, 0]),
        IpAddr::V6(address) => address.segments()[0] & 0xff0f == 0xff02,
    }
}

fn is_link_local_unicast(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

/// Private ranges count as global.
fn is_global_unicast(address: IpAddr) -> bool {
    let is_special = address.is_unspecified() || address.is_loopback() || address.is_multicast();
    !is_special && !is_link_local_unicast(address) && address != Ipv4Addr::BROADCAST
}

/// Stricter than Go's `net`: the address is as [`parse_address`] takes it, and the prefix has no leading zero.
fn parse_network(text: &str) -> Option<Cidr> {
    let cidr = parse_cidr(text)?;
    (cidr.address.to_canonical() == cidr.address && text.ends_with(&format!("/{}", cidr.prefix))).then_some(cidr)
}

fn masked(network: Cidr) -> Cidr {
    let length = u32::from(network.prefix);
    let address = match network.address {
        IpAddr::V4(address) => (address & Ipv4Addr::from_bits(!u32::MAX.unbounded_shr(length))).into(),
        IpAddr::V6(address) => (address & Ipv6Addr::from_bits(!u128::MAX.unbounded_shr(length))).into(),
    };
    Cidr { address, ..network }
}

fn contains(network: Cidr, address: IpAddr) -> bool {
    masked(Cidr { address, ..network }) == masked(network)
}
