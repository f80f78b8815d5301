//! Socket addresses, and which sockets listen at one.

use std::ffi::{CString, OsStr};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::fd::FromRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

const SOCK_DIAG_BY_FAMILY: u16 = 20;
const HEADER_BYTES: usize = 16;
/// With the header, `struct inet_diag_req_v2`.
const REQUEST_BYTES: usize = HEADER_BYTES + 56;
const TCP_LISTEN: u32 = 10;

#[derive(Debug, PartialEq, Eq)]
pub enum Address {
    Internet(SocketAddr),
    Path(PathBuf),
    Abstract(Vec<u8>),
    /// No peer, or the kernel itself.
    Kernel,
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    Tcp,
    Udp,
}

fn array<const N: usize>(bytes: &[u8], at: usize) -> Option<[u8; N]> {
    bytes.get(at..at + N)?.try_into().ok()
}

impl Address {
    /// From a `struct sockaddr`. None if it is too short.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let internet =
            |ip: IpAddr| Some(Self::Internet((ip, u16::from_be_bytes(array(bytes, 2)?)).into()));
        match i32::from(u16::from_ne_bytes(array(bytes, 0)?)) {
            libc::AF_INET => internet(Ipv4Addr::from(array::<4>(bytes, 4)?).into()),
            libc::AF_INET6 => internet(Ipv6Addr::from(array::<16>(bytes, 8)?).to_canonical()),
            libc::AF_UNIX if *bytes.get(2)? == 0 => Some(Self::Abstract(bytes[3..].to_vec())),
            libc::AF_UNIX => Some(Self::Path(
                OsStr::from_bytes(bytes[2..].split(|byte| *byte == 0).next()?).into(),
            )),
            libc::AF_UNSPEC | libc::AF_NETLINK => Some(Self::Kernel),
            _ => Some(Self::Other),
        }
    }
}

/// `socket` is a descriptor's path in `/proc`. None for another protocol.
pub fn protocol(socket: &str) -> Option<Protocol> {
    let path = CString::new(socket).ok()?;
    let mut name = [0u8; 32];
    // SAFETY: both names end in a zero byte, and the buffer's length is given.
    unsafe {
        libc::getxattr(
            path.as_ptr(),
            c"system.sockprotoname".as_ptr(),
            name.as_mut_ptr().cast(),
            name.len(),
        )
    };
    match &name[..3] {
        b"TCP" | b"MPT" => Some(Protocol::Tcp),
        b"UDP" => Some(Protocol::Udp),
        _ => None,
    }
}

/// The inodes of the sockets that could get what is sent to this local address.
pub fn listening_at(address: SocketAddr, protocol: Protocol) -> io::Result<Vec<u64>> {
    let mut listeners = list(libc::AF_INET, protocol)?;
    // This fails on a machine without IPv6.
    listeners.extend(list(libc::AF_INET6, protocol).unwrap_or_default());
    listeners.retain(|(bound, _)| {
        let is_reached = bound.ip().is_unspecified()
            || address.ip().is_unspecified()
            || bound.ip() == address.ip();
        is_reached && bound.port() == address.port()
    });
    Ok(listeners.into_iter().map(|(_, inode)| inode).collect())
}

/// By `sock_diag`, since reading `/proc/net/tcp` would add 8 ms to every connection.
fn list(family: i32, protocol: Protocol) -> io::Result<Vec<(SocketAddr, u64)>> {
    // SAFETY: a plain system call.
    let socket =
        unsafe { libc::socket(libc::AF_NETLINK, libc::SOCK_DGRAM, libc::NETLINK_SOCK_DIAG) };
    if socket < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new, and nothing else owns it.
    let mut socket = unsafe { File::from_raw_fd(socket) };
    socket.write_all(&request(family, protocol))?;
    let mut found = Vec::new();
    let mut buffer = vec![0; 32 << 10];
    loop {
        let length = socket.read(&mut buffer)?;
        let mut messages = &buffer[..length];
        while let (Some(size), Some(kind)) = (array(messages, 0), array(messages, 4)) {
            let body = messages.get(HEADER_BYTES..).unwrap_or_default();
            match i32::from(u16::from_ne_bytes(kind)) {
                libc::NLMSG_DONE if array(body, 0) == Some([0; 4]) => return Ok(found),
                libc::NLMSG_DONE | libc::NLMSG_ERROR => {
                    return Err(io::Error::other("the kernel lists no sockets"));
                }
                _ => found.extend(listener(body)),
            }
            let size = (u32::from_ne_bytes(size) as usize).max(HEADER_BYTES).next_multiple_of(4);
            messages = messages.get(size..).unwrap_or_default();
        }
    }
}

fn request(family: i32, protocol: Protocol) -> Vec<u8> {
    let (number, states) = match protocol {
        Protocol::Tcp => (libc::IPPROTO_TCP, 1 << TCP_LISTEN),
        Protocol::Udp => (libc::IPPROTO_UDP, u32::MAX),
    };
    let mut request = Vec::from((REQUEST_BYTES as u32).to_ne_bytes());
    request.extend(SOCK_DIAG_BY_FAMILY.to_ne_bytes());
    request.extend(((libc::NLM_F_REQUEST | libc::NLM_F_DUMP) as u16).to_ne_bytes());
    request.resize(HEADER_BYTES, 0);
    request.extend([family as u8, number as u8, 0, 0]);
    request.extend(states.to_ne_bytes());
    request.resize(REQUEST_BYTES, 0);
    request
}

/// From a `struct inet_diag_msg`.
fn listener(message: &[u8]) -> Option<(SocketAddr, u64)> {
    let ip = match i32::from(*message.first()?) {
        libc::AF_INET => Ipv4Addr::from(array::<4>(message, 8)?).into(),
        _ => Ipv6Addr::from(array::<16>(message, 8)?).to_canonical(),
    };
    let port = u16::from_be_bytes(array(message, 4)?);
    Some(((ip, port).into(), u32::from_ne_bytes(array(message, 68)?).into()))
}

/// As `/proc/net/unix` shows it.
pub fn abstract_name(name: &[u8]) -> String {
    format!("@{}", String::from_utf8_lossy(name).replace('\0', "@"))
}

/// The inodes of the sockets that are bound to an abstract name, less the connections that they
/// accepted.
pub fn bound_to(name: &[u8]) -> io::Result<Vec<u64>> {
    const CONNECTED_STREAM: [[&str; 2]; 4] =
        [["0001", "02"], ["0001", "03"], ["0005", "02"], ["0005", "03"]];
    let table = fs::read("/proc/net/unix")?;
    let ending = format!(" {}", abstract_name(name));
    let inode =
        |line: &str| match line.strip_suffix(&ending)?.split_whitespace().collect::<Vec<_>>()[..] {
            [_, _, _, _, kind, state, inode] if !CONNECTED_STREAM.contains(&[kind, state]) => {
                inode.parse().ok()
            }
            _ => None,
        };
    Ok(String::from_utf8_lossy(&table).lines().filter_map(inode).collect())
}
