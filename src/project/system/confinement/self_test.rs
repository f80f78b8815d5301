//! Finds out whether confinement works here, by trying it on agnt's own scratch files and socket.

use std::ffi::OsString;
use std::fs;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use anyhow::{Context, Result, bail, ensure};

use super::{Confinement, own_program};
use crate::project::system::scratch::Scratch;

pub(super) const VERB: &str = "confined-self-test";
const CONTENT: &str = "untouched";

/// None if it works. Only that answer is remembered, since the cause of another may pass.
pub fn why_unavailable() -> Option<String> {
    static WORKS: OnceLock<()> = OnceLock::new();
    if WORKS.get().is_some() {
        return None;
    }
    if let Err(error) = try_out() {
        return Some(format!("{error:#}"));
    }
    WORKS.get_or_init(|| ());
    None
}

fn try_out() -> Result<()> {
    let outside = Scratch::new()?;
    let file = outside.path().join("file");
    fs::write(&file, CONTENT)?;
    let server =
        TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).context("agnt cannot open a socket")?;
    let confinement = Confinement::to(&[])?;
    let mut command = Command::new(own_program()?);
    command
        .arg(VERB)
        .arg(confinement.temporary_folder())
        .arg(&file)
        .arg(server.local_addr()?.port().to_string());
    let output = confinement
        .wrap(&command)?
        .stdin(Stdio::null())
        .output()
        .context("agnt cannot start itself")?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        bail!("{}", said.lines().last().unwrap_or("a confined process was killed"));
    }
    ensure!(fs::read_to_string(&file)? == CONTENT, "a file outside could be changed");
    Ok(())
}

/// Runs confined.
pub(super) fn attempt(arguments: impl Iterator<Item = OsString>) -> Result<u8> {
    let [inside, outside, port] = &Vec::from_iter(arguments)[..] else {
        bail!("this verb is for agnt's own use");
    };
    let outside = Path::new(outside);
    let port: u16 = port.to_string_lossy().parse()?;
    fs::write(Path::new(inside).join("file"), CONTENT).context("a write inside failed")?;
    let own =
        TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).context("no server could be started inside")?;
    TcpStream::connect(own.local_addr()?).context("a server inside could not be reached")?;
    ensure!(fs::write(outside, "written").is_err(), "a file outside could be written");
    ensure!(!truncate(outside), "a file outside could be truncated");
    ensure!(
        TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_err(),
        "a server outside could be reached"
    );
    Ok(0)
}

/// By its path, which needs no right to open the file.
#[cfg(unix)]
fn truncate(file: &Path) -> bool {
    let path = std::ffi::CString::new(file.as_os_str().as_encoded_bytes());
    // SAFETY: the path ends in a zero byte, and outlives the call.
    path.is_ok_and(|path| unsafe { libc::truncate(path.as_ptr(), 0) } == 0)
}

#[cfg(not(unix))]
fn truncate(file: &Path) -> bool {
    fs::File::create(file).is_ok()
}
