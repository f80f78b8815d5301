//! `agnt completions` and `agnt man`, both made from the same definitions as `--help`.

use anyhow::Result;
use clap::CommandFactory;

use super::{Cli, output};

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agnt completions bash > \
    ~/.local/share/bash-completion/completions/agnt")]
pub struct Arguments {
    shell: clap_complete::Shell,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "agnt", &mut script);
        output::emit(&script);
        Ok(())
    }
}

/// One page, with a section for each verb's options.
pub fn man() -> Result<()> {
    let mut command = Cli::command().disable_help_subcommand(true);
    let mut page = Vec::new();
    command.build();
    let whole = clap_mangen::Man::new(command.clone());
    whole.render_title(&mut page)?;
    whole.render_name_section(&mut page)?;
    whole.render_synopsis_section(&mut page)?;
    whole.render_options_section(&mut page)?;
    for verb in command.get_subcommands() {
        let own = clap_mangen::Man::new(verb.clone());
        let mut text = Vec::new();
        own.render_description_section(&mut text)?;
        own.render_options_section(&mut text)?;
        let heading = format!(".SH \"AGNT {}\"", verb.get_name().to_uppercase());
        page.extend(
            String::from_utf8(text)?
                .replace(".SH DESCRIPTION", &heading)
                .replace(".SH OPTIONS\n", "")
                .bytes(),
        );
    }
    whole.render_extra_section(&mut page)?;
    output::emit(&page);
    Ok(())
}
