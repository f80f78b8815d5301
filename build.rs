//! Has the linker put the functions of a tool-call decision side by side. Spread over the binary,
//! they cost a page fault each, which is much of a decision's time and memory.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const LIST: &str = "bench/hot-functions.txt";

fn main() {
    println!("cargo::rerun-if-changed={LIST}");
    let is = |name, value: &str| env::var(name).is_ok_and(|found| found == value);
    if let Some(flag) = (is("PROFILE", "release") && is("CARGO_CFG_TARGET_OS", "linux")).then(link_flag).flatten() {
        println!("cargo::rustc-link-arg-bins={flag}");
    }
}

/// None if anything is amiss: the order only saves time, so it must never fail a build.
fn link_flag() -> Option<String> {
    let folder = PathBuf::from(env::var_os("OUT_DIR")?);
    let sections: String = fs::read_to_string(LIST).ok()?.lines().map(|name| format!("*(.text*.{name})\n")).collect();
    let script = folder.join("hot.ld");
    fs::write(&script, format!("SECTIONS {{ .text.hot : {{\n{sections}}} }} INSERT AFTER .text;\n")).ok()?;
    let flag = format!("-T{}", script.to_str()?);
    links_with(&flag, &folder)?.then_some(flag)
}

/// Some linkers take no such script.
fn links_with(flag: &str, folder: &Path) -> Option<bool> {
    fs::write(folder.join("probe.rs"), "fn main() {}").ok()?;
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let probe = Command::new(env::var_os("RUSTC")?)
        .current_dir(folder)
        .args(["probe.rs", "--target", &env::var("TARGET").ok()?, &format!("-Clink-arg={flag}")])
        .args(env::var("RUSTC_LINKER").ok().map(|linker| format!("-Clinker={linker}")))
        .args(flags.split('\x1f').filter(|flag| !flag.is_empty()))
        .output();
    Some(probe.ok()?.status.success())
}
