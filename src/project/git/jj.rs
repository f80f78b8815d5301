//! Asks Jujutsu what only it knows of a repository that it shares with git.

use std::process::{Command, Stdio};

use super::Checkout;

pub struct Jj<'a>(&'a Checkout);

impl Checkout {
    /// None unless jj works in this checkout.
    pub fn jj(&self) -> Option<Jj<'_>> {
        self.top.join(".jj").is_dir().then_some(Jj(self))
    }
}

impl Jj<'_> {
    pub fn commits(&self, revisions: &str) -> Option<Vec<String>> {
        self.log(revisions, "commit_id")
    }

    pub fn bookmarks(&self, revisions: &str) -> Option<Vec<String>> {
        let names = r#"local_bookmarks.map(|bookmark| bookmark.name()).join(" ")"#;
        self.log(&format!("bookmarks() & ({revisions})"), names)
    }

    /// In order. Git's `HEAD` is the first, and git knows nothing of the others.
    pub fn parents_of_working_copy(&self) -> Option<Vec<String>> {
        self.log("@", r#"parents.map(|parent| parent.commit_id()).join(" ")"#)
    }

    /// The words that `template` gives. It changes nothing, not even the working-copy commit.
    fn log(&self, revisions: &str, template: &str) -> Option<Vec<String>> {
        let output = Command::new("jj")
            .args(["log", "--ignore-working-copy", "--no-graph", "--no-pager", "--color=never"])
            .arg(format!("-r={revisions}"))
            .arg(format!(r#"-T={template} ++ "\n""#))
            .current_dir(&self.0.top)
            .stdin(Stdio::null())
            .output()
            .ok()?;
        if !output.status.success() {
            log::debug!("jj did not list {revisions}: {}", String::from_utf8_lossy(&output.stderr));
            return None;
        }
        let words = String::from_utf8_lossy(&output.stdout);
        Some(words.split_whitespace().map(str::to_owned).collect())
    }
}
