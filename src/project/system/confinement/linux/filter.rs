//! The seccomp filter, and the loop that answers its listener.

use std::io;
use std::mem::offset_of;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

use libc::{seccomp_data, seccomp_notif, seccomp_notif_resp, sock_filter};

use super::calls::WATCHED;

/// `AUDIT_ARCH_X86_64` or `AUDIT_ARCH_AARCH64`. Another kind of program numbers its calls
/// otherwise.
const ARCHITECTURE: u32 = if cfg!(target_arch = "x86_64") { 0xC000_003E } else { 0xC000_00B7 };
const NO_SUCH_CALL: u32 = libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32;
/// Has the kernel hand over to the listener on the same core.
const SYNC_WAKE_UP: libc::c_ulong = 1;

fn load(offset: usize) -> sock_filter {
    sock_filter {
        code: (libc::BPF_LD | libc::BPF_W | libc::BPF_ABS) as u16,
        jt: 0,
        jf: 0,
        k: offset as u32,
    }
}

/// Passes over so many instructions if the loaded word is `value`, and so many if not.
fn compare(value: u32, if_equal: u8, if_not: u8) -> sock_filter {
    sock_filter {
        code: (libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K) as u16,
        jt: if_equal,
        jf: if_not,
        k: value,
    }
}

fn give(action: u32) -> sock_filter {
    sock_filter { code: (libc::BPF_RET | libc::BPF_K) as u16, jt: 0, jf: 0, k: action }
}

fn program() -> Vec<sock_filter> {
    let number = offset_of!(seccomp_data, nr);
    let mut program =
        vec![load(offset_of!(seccomp_data, arch)), compare(ARCHITECTURE, 1, 0), give(NO_SUCH_CALL)];
    // A ring could connect with no call for the listener to see. Programs do without one.
    program.extend([
        load(number),
        compare(libc::SYS_io_uring_setup as u32, 0, 1),
        give(NO_SUCH_CALL),
    ]);
    // Every `send` is a `sendto` with an address of no length.
    let address_length = offset_of!(seccomp_data, args) + 5 * size_of::<u64>();
    program.extend([
        compare(libc::SYS_sendto as u32, 0, 3),
        load(address_length),
        compare(0, 0, 1),
    ]);
    program.extend([give(libc::SECCOMP_RET_ALLOW), load(number)]);
    for (call, _) in WATCHED {
        program.extend([compare(*call as u32, 0, 1), give(libc::SECCOMP_RET_USER_NOTIF)]);
    }
    program.push(give(libc::SECCOMP_RET_ALLOW));
    program
}

/// For this thread and all that it starts. Landlock has set `no_new_privs`, which this needs.
pub fn install() -> io::Result<OwnedFd> {
    // Without the flag, which came with Linux 5.19, a signal interrupts a call that is being
    // judged.
    let listener =
        install_with(libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| install_with(0))?;
    // SAFETY: the flag is passed by value. Only time is lost on a kernel that does not know it.
    unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP) };
    Ok(listener)
}

fn install_with(flags: libc::c_ulong) -> io::Result<OwnedFd> {
    let mut instructions = program();
    let program =
        libc::sock_fprog { len: instructions.len() as u16, filter: instructions.as_mut_ptr() };
    let flags = flags | libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
    // SAFETY: the kernel copies the program during the call.
    let listener =
        unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program) };
    if listener < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new, and nothing else owns it.
    Ok(unsafe { OwnedFd::from_raw_fd(listener as i32) })
}

/// `decide` gives the error number of a call that may not go ahead.
pub fn answer_all(listener: &OwnedFd, mut decide: impl FnMut(&seccomp_notif) -> Result<(), i32>) {
    loop {
        // SAFETY: the struct is plain numbers, and the kernel wants it zeroed.
        let mut notice: seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: the request writes one such struct.
        if unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut notice) }
            != 0
        {
            match io::Error::last_os_error().raw_os_error() {
                // The caller was interrupted, or has ended.
                Some(libc::EINTR | libc::ENOENT) => continue,
                _ => return,
            }
        }
        let mut answer = seccomp_notif_resp { id: notice.id, val: 0, error: 0, flags: 0 };
        match decide(&notice) {
            Ok(()) => answer.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
            Err(number) => answer.error = -number,
        }
        // SAFETY: the request reads one such struct. It fails only if the caller no longer waits.
        unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &mut answer) };
    }
}
