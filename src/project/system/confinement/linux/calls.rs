//! The system calls that the listener judges, and where their arguments lie.

use libc::c_long;

#[derive(Clone, Copy)]
pub enum Call {
    /// Makes a socket the trial's own.
    Serve,
    Connect,
    SendTo,
    SendMessage,
    SendMessages,
    Kill,
    /// Changes a file's mode, owner, times, attributes or length.
    Alter(Target),
}

/// How a call names its file.
#[derive(Clone, Copy)]
pub enum Target {
    Path,
    /// A path whose last link is not followed.
    Link,
    Descriptor,
    /// A folder's descriptor and a path, with the index of the `AT_` flags.
    At {
        flags: Option<usize>,
    },
}

/// The same on every architecture, and newer than libc's tables.
const SYS_FCHMODAT2: c_long = 452;

pub const WATCHED: &[(c_long, Call)] = &[
    (libc::SYS_bind, Call::Serve),
    (libc::SYS_listen, Call::Serve),
    (libc::SYS_connect, Call::Connect),
    (libc::SYS_sendto, Call::SendTo),
    (libc::SYS_sendmsg, Call::SendMessage),
    (libc::SYS_sendmmsg, Call::SendMessages),
    (libc::SYS_kill, Call::Kill),
    (libc::SYS_truncate, Call::Alter(Target::Path)),
    (libc::SYS_fchmod, Call::Alter(Target::Descriptor)),
    (libc::SYS_fchmodat, Call::Alter(Target::At { flags: None })),
    (SYS_FCHMODAT2, Call::Alter(Target::At { flags: Some(3) })),
    (libc::SYS_fchown, Call::Alter(Target::Descriptor)),
    (libc::SYS_fchownat, Call::Alter(Target::At { flags: Some(4) })),
    (libc::SYS_utimensat, Call::Alter(Target::At { flags: Some(3) })),
    (libc::SYS_setxattr, Call::Alter(Target::Path)),
    (libc::SYS_lsetxattr, Call::Alter(Target::Link)),
    (libc::SYS_fsetxattr, Call::Alter(Target::Descriptor)),
    (libc::SYS_removexattr, Call::Alter(Target::Path)),
    (libc::SYS_lremovexattr, Call::Alter(Target::Link)),
    (libc::SYS_fremovexattr, Call::Alter(Target::Descriptor)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chmod, Call::Alter(Target::Path)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chown, Call::Alter(Target::Path)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_lchown, Call::Alter(Target::Link)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_utime, Call::Alter(Target::Path)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_utimes, Call::Alter(Target::Path)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_futimesat, Call::Alter(Target::At { flags: None })),
];

pub fn by_number(number: c_long) -> Option<Call> {
    WATCHED.iter().find(|(known, _)| *known == number).map(|(_, call)| *call)
}
