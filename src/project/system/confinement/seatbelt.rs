//! The profile for macOS's `sandbox-exec`.

use std::collections::BTreeSet;
use std::fmt::Write;

/// Seatbelt cannot tell whose server a port is, so those that were open at launch are denied.
/// The folders are the parameters `W0`, `W1` and so on, which spares quoting them.
pub fn profile(folders: usize, open_ports: &BTreeSet<u16>) -> String {
    let mut profile = String::from(
        r#"(version 1)
(allow default)
(deny file-write*)
(allow file-write* (regex #"^/dev/(null|zero|tty|ttys[0-9]+|ptmx|stdout|stderr|fd/[0-9]+|dtracehelper)$"))
(deny signal)
(allow signal (target same-sandbox))
(deny appleevent-send)
(deny user-preference-write)
(deny network-outbound)
(allow network-outbound (remote ip "localhost:*"))
"#,
    );
    for index in 0..folders {
        let folder = format!(r#"(subpath (param "W{index}"))"#);
        _ = writeln!(
            profile,
            "(allow file-write* {folder})\n(allow network-outbound (remote unix-socket {folder}))"
        );
    }
    for port in open_ports {
        _ = writeln!(profile, r#"(deny network-outbound (remote ip "localhost:{port}"))"#);
    }
    profile
}

/// From the output of `netstat -an`, where a server is a socket with no peer.
pub fn open_ports(netstat: &str) -> BTreeSet<u16> {
    let port = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, _, _, local, "*.*", ..] => local.rsplit('.').next()?.parse().ok(),
        _ => None,
    };
    netstat.lines().filter_map(port).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn servers_that_are_open_at_launch_are_denied_after_all_that_is_allowed() {
        let netstat = "Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)\n\
            tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN\n\
            tcp6       0      0  ::1.3000               *.*                    LISTEN\n\
            tcp4       0      0  127.0.0.1.60111        127.0.0.1.5432         ESTABLISHED\n\
            udp4       0      0  *.5353                 *.*\n\
            udp4       0      0  *.*                    *.*\n";
        let ports = super::open_ports(netstat);
        assert_eq!(Vec::from_iter(ports.clone()), [3000, 5353, 5432]);
        let profile = super::profile(2, &ports);
        let denial =
            profile.find(r#"(deny network-outbound (remote ip "localhost:3000"))"#).unwrap();
        assert!(profile.rfind("(allow").unwrap() < denial && profile.contains(r#"(param "W1")"#));
    }
}
