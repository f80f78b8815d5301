//! Decides each call that the filter hands over.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::mem::offset_of;
use std::net::{SocketAddr, UdpSocket};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use camino::Utf8PathBuf;

use super::calls::{self, Call, Target};
use super::family;
use super::sockets::{self, Address, Protocol};
use crate::project::system::confinement::Rules;

const MOST_REFUSALS: usize = 100;
const LONGEST_ADDRESS: u64 = 128;
/// The kernel sends no more in one call.
const MOST_MESSAGES: u64 = 1024;

/// Or the error number for the caller.
type Permission = Result<(), i32>;

pub struct Supervisor {
    writable: Vec<Utf8PathBuf>,
    /// By inode.
    own_sockets: HashSet<u64>,
    refused: HashSet<String>,
    refusals: Utf8PathBuf,
}

/// A thread that waits for the answer.
struct Caller {
    id: u32,
    arguments: [u64; 6],
}

impl Supervisor {
    pub fn new(writable: Vec<Utf8PathBuf>, rules: &Rules) -> Self {
        Self {
            writable,
            own_sockets: HashSet::new(),
            refused: HashSet::new(),
            refusals: rules.refusals.clone(),
        }
    }

    pub fn decide(&mut self, notice: &libc::seccomp_notif) -> Permission {
        let caller = Caller { id: notice.pid, arguments: notice.data.args };
        let [first, second, third, _, fifth, sixth] = caller.arguments;
        match calls::by_number(notice.data.nr.into()).ok_or(libc::ENOSYS)? {
            Call::Serve => {
                self.note_socket(&caller);
                Ok(())
            }
            Call::Connect => self.reach(&caller, second, third),
            Call::SendTo => self.reach(&caller, fifth, sixth),
            Call::SendMessage => self.send(&caller, second),
            Call::SendMessages => (0..third.min(MOST_MESSAGES)).try_for_each(|index| {
                self.send(&caller, second + index * size_of::<libc::mmsghdr>() as u64)
            }),
            Call::Kill => signal(first as i32, second as i32),
            Call::Alter(target) => match caller.file(target) {
                Ok(file) if !self.is_writable(&file) => Err(libc::EACCES),
                // A file that cannot be found is a pipe, or the kernel will not find it either.
                _ => Ok(()),
            },
        }
    }

    fn is_writable(&self, real_path: &Path) -> bool {
        self.writable.iter().any(|folder| real_path.starts_with(folder))
    }

    /// Also one that only sends, since a reply may come to it.
    fn note_socket(&mut self, caller: &Caller) {
        self.own_sockets.extend(fs::metadata(caller.descriptor(0)).map(|socket| socket.ino()));
    }

    fn send(&mut self, caller: &Caller, header: u64) -> Permission {
        // A process that hides its memory, as Chromium's do, talks over the sockets that it already
        // has.
        let Ok(header) = caller.read(header, size_of::<libc::msghdr>() as u64) else {
            return Ok(());
        };
        let field = |offset: usize| header.get(offset..).ok_or(libc::EFAULT);
        let address =
            field(offset_of!(libc::msghdr, msg_name))?.first_chunk().ok_or(libc::EFAULT)?;
        let length =
            field(offset_of!(libc::msghdr, msg_namelen))?.first_chunk().ok_or(libc::EFAULT)?;
        self.reach(caller, u64::from_ne_bytes(*address), u32::from_ne_bytes(*length).into())
    }

    fn reach(&mut self, caller: &Caller, address: u64, length: u64) -> Permission {
        let length = u64::from(length as u32).min(LONGEST_ADDRESS);
        if address == 0 || length == 0 {
            return Ok(());
        }
        self.note_socket(caller);
        let bytes = caller.read(address, length).map_err(|_| libc::ECONNREFUSED)?;
        match Address::parse(&bytes).ok_or(libc::EINVAL)? {
            Address::Kernel => Ok(()),
            Address::Other => Err(libc::ECONNREFUSED),
            Address::Internet(address) => self.reach_port(caller, address),
            Address::Abstract(name) => match sockets::bound_to(&name) {
                Ok(listeners) if self.owns_all(&listeners) => Ok(()),
                _ => self.refuse(sockets::abstract_name(&name)),
            },
            Address::Path(path) => match caller.resolve(&caller.folder(), &path).canonicalize() {
                Ok(path) if self.is_writable(&path) => Ok(()),
                Ok(path) => self.refuse(path.display().to_string()),
                Err(error) => Err(error.raw_os_error().unwrap_or(libc::ECONNREFUSED)),
            },
        }
    }

    fn reach_port(&mut self, caller: &Caller, address: SocketAddr) -> Permission {
        let Some(protocol) = sockets::protocol(&caller.descriptor(0)) else {
            return self.refuse(address.ip().to_string());
        };
        if !is_this_machine(address) {
            return self.refuse(address.to_string());
        }
        match sockets::listening_at(address, protocol) {
            // As it would be unconfined, unless a firewall rule leads from that port to a
            // container.
            Ok(listeners) if listeners.is_empty() && protocol == Protocol::Tcp => {
                Err(libc::ECONNREFUSED)
            }
            Ok(listeners) if self.owns_all(&listeners) => Ok(()),
            _ => self.refuse(address.to_string()),
        }
    }

    fn owns_all(&self, listeners: &[u64]) -> bool {
        listeners.iter().all(|inode| self.own_sockets.contains(inode))
    }

    fn refuse(&mut self, server: String) -> Permission {
        if self.refused.len() < MOST_REFUSALS && self.refused.insert(server.clone()) {
            let file = File::options().append(true).create(true).open(&self.refusals);
            // The call is refused whether or not that can be told.
            file.and_then(|mut file| writeln!(file, "{}", server.escape_debug())).ok();
        }
        Err(libc::ECONNREFUSED)
    }
}

fn is_this_machine(address: SocketAddr) -> bool {
    let ip = address.ip();
    ip.is_loopback()
        || ip.is_unspecified()
        || (!ip.is_multicast() && UdpSocket::bind((ip, 0)).is_ok())
}

/// A test that clears up with `pkill node` must not end the person's server. Landlock sees to that
/// from Linux 6.12.
fn signal(target: i32, number: i32) -> Permission {
    let is_foreign =
        |pid: u32| !family::is_member(pid) && crate::project::system::platform::is_alive(pid);
    // SAFETY: a plain system call.
    let group_of = |pid: u32| unsafe { libc::getpgid(pid.cast_signed()) };
    let reaches_others = match target {
        _ if number == 0 => false,
        0 => false,
        -1 => true,
        1.. => is_foreign(target.cast_unsigned()),
        _ => family::processes()
            .any(|pid| pid != std::process::id() && group_of(pid) == -target && is_foreign(pid)),
    };
    if reaches_others { Err(libc::EPERM) } else { Ok(()) }
}

impl Caller {
    /// Fewer bytes where its memory ends.
    fn read(&self, address: u64, length: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length as usize];
        let length = File::open(format!("/proc/{}/mem", self.id))?.read_at(&mut bytes, address)?;
        bytes.truncate(length);
        Ok(bytes)
    }

    fn descriptor(&self, argument: usize) -> String {
        format!("/proc/{}/fd/{}", self.id, self.arguments[argument] as i32)
    }

    fn folder(&self) -> String {
        format!("/proc/{}/cwd", self.id)
    }

    fn path(&self, argument: usize) -> io::Result<PathBuf> {
        if self.arguments[argument] == 0 {
            return Ok(PathBuf::new());
        }
        let bytes = self.read(self.arguments[argument], libc::PATH_MAX as u64)?;
        Ok(OsStr::from_bytes(bytes.split(|byte| *byte == 0).next().unwrap_or_default()).into())
    }

    /// The path by which this process finds what `path` means to the caller.
    fn resolve(&self, folder: &str, path: &Path) -> PathBuf {
        match path.strip_prefix("/proc/self") {
            Ok(own) => Path::new("/proc").join(self.id.to_string()).join(own),
            Err(_) if path.as_os_str().is_empty() => folder.into(),
            Err(_) => Path::new(folder).join(path),
        }
    }

    /// The real path of the file that the call is about.
    fn file(&self, target: Target) -> io::Result<PathBuf> {
        let (folder, path, follows) = match target {
            Target::Path => (self.folder(), self.path(0)?, true),
            Target::Link => (self.folder(), self.path(0)?, false),
            Target::Descriptor => (self.descriptor(0), PathBuf::new(), true),
            Target::At { flags } => {
                let is_from_own_folder = self.arguments[0] as i32 == libc::AT_FDCWD;
                let flags = flags.map_or(0, |index| self.arguments[index] as i32);
                let folder = if is_from_own_folder { self.folder() } else { self.descriptor(0) };
                (folder, self.path(1)?, flags & libc::AT_SYMLINK_NOFOLLOW == 0)
            }
        };
        let file = self.resolve(&folder, &path);
        let is_link_itself = !follows && path.file_name().is_some() && file.is_symlink();
        match (file.parent(), file.file_name()) {
            (Some(parent), Some(name)) if is_link_itself => Ok(parent.canonicalize()?.join(name)),
            _ => file.canonicalize(),
        }
    }
}
