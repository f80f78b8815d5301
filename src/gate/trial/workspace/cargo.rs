//! The copy's own build folder for Cargo. In a shared one, the project's next build would take the
//! copy's results for its own, since Cargo goes by the times of files.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};

use super::Workspace;
use crate::project::system::environment;
use crate::project::system::scratch::remove_folder;

pub fn build_folder(workspace: &Workspace) -> Utf8PathBuf {
    workspace.home.path.join("cargo")
}

pub fn is_build_folder(folder: &Utf8Path) -> bool {
    folder.join("debug/.fingerprint").is_dir() || folder.join(".rustc_info.json").is_file()
}

/// Starts it from what the project has built, which spares compiling the dependencies again.
pub fn seed(workspace: &Workspace) -> io::Result<()> {
    let own = build_folder(workspace);
    let in_project = workspace.left_out.iter().map(|path| workspace.checkout.join(path));
    let mut folders = environment::var("CARGO_TARGET_DIR")
        .map(|folder| workspace.checkout.join(folder))
        .into_iter()
        .chain(in_project);
    let Some(built) = folders.find(|folder| is_build_folder(folder)) else {
        return Ok(());
    };
    if is_build_folder(&own) {
        return Ok(());
    }
    // The sources have to be newer than all of it.
    remove_folder(workspace.home.tree().as_std_path())?;
    remove_folder(own.as_std_path())?;
    let spare = workspace.home.path.join("cargo.next");
    fs::create_dir_all(&spare)?;
    for name in ["debug/.fingerprint", "debug/build", "debug/deps"]
        .into_iter()
        .filter(|name| built.join(name).is_dir())
    {
        copy_with_times(built.join(name).as_std_path(), spare.join(name).as_std_path())?;
    }
    fs::rename(spare, own)
}

fn copy_with_times(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let path = entry.path();
        let target = to.join(entry.file_name());
        let found = entry.metadata()?;
        // Test programs are the largest files, and are linked anew anyway.
        let is_linked_anew = from.ends_with("deps")
            && path.extension().is_none_or(|ending| ending == "o" || ending == "exe");
        if found.is_dir() {
            copy_with_times(&path, &target)?;
        } else if found.is_file() && !is_linked_anew {
            fs::copy(&path, &target)?;
            File::options()
                .write(true)
                .open(&target)
                .or_else(|_| File::open(&target))?
                .set_modified(found.modified()?)?;
        }
    }
    Ok(())
}
