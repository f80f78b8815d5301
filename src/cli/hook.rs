//! `agnt hook`.

use std::time::Duration;

use anyhow::Result;

use crate::engine::hook::{self, Options};
use crate::hosts::PLUGIN;
use crate::hosts::install::{TIMEOUT_SECONDS, parse_timeout};
use crate::rules::workflow::Span;

/// Answer one event from an agent's hooks: JSON on stdin, one reply or none on stdout, always exit
/// 0
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  echo '{\"hook_event_name\":\"Stop\",\"session_id\":\"me\"}' | agnt \
        hook"
)]
pub struct Arguments {
    /// Name this registration, so that a hook that is registered twice counts once
    #[arg(long, value_name = "NAME", default_value = PLUGIN)]
    via: String,
    /// The time-out that the host gives this hook; a gate ends before it
    #[arg(long, value_name = "TIME", default_value = "1h")]
    timeout: Span,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        hook::run(&Options { via: self.via, timeout: self.timeout.0 });
        Ok(())
    }
}

/// The hook's options, if that is the verb. A word that is not understood is passed over, since
/// a hook that refused to start would switch the gate off.
pub fn options() -> Option<Options> {
    let mut words = std::env::args_os().skip(1).map(|word| word.into_string().unwrap_or_default());
    words.next().filter(|verb| verb == "hook")?;
    let mut options =
        Options { via: PLUGIN.to_owned(), timeout: Duration::from_secs(TIMEOUT_SECONDS) };
    while let Some(word) = words.next() {
        let (flag, attached) = word
            .split_once('=')
            .map_or((&*word, None), |(flag, value)| (flag, Some(value.to_owned())));
        match flag {
            "-h" | "--help" => return None,
            "--via" => options.via = attached.or_else(|| words.next()).unwrap_or(options.via),
            "--timeout" => {
                let span = attached.or_else(|| words.next()).and_then(|text| parse_timeout(&text));
                options.timeout = span.map_or(options.timeout, |span| span.0);
            }
            _ => {}
        }
    }
    Some(options)
}
