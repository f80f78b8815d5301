//! Variables through which a harmless program can be made to run or write something else.

use crate::parse::shell::table::{covers, lists};

/// These choose which program runs, or load code into any program.
const HIJACKING: &str = "PATH LD_PRELOAD LD_AUDIT DYLD_INSERT_LIBRARIES BASH_ENV ENV BASH_FUNC_* \
    BASH_CMDS BASH_ALIASES SHELLOPTS BASHOPTS PS4 PROMPT_COMMAND EXECIGNORE ZDOTDIR GCONV_PATH \
    GIT_EXEC_PATH GIT_SSH GIT_SSH_COMMAND GIT_EXTERNAL_DIFF GIT_CONFIG*";

/// These configure some program that is otherwise known to read.
const CONFIGURING: &str = "LD_* DYLD_* GIT_* GH_* *PAGER *EDITOR VISUAL BROWSER *_ASKPASS SHELL \
    HOME XDG_* TMPDIR CDPATH GLOBIGNORE PWD OLDPWD POSIXLY_CORRECT LESS* MORE MANOPT RIPGREP_* \
    BAT_* ACKRC ACK_* TAR_OPTIONS TAPE GZIP BZIP BZIP2 XZ_* UNZIP UNZIPOPT ZIPOPT CURL_HOME WGETRC \
    SSLKEYLOGFILE OPENSSL_* AWKPATH AWKLIBPATH GAWK_* PERL5* PERLLIB PERLIO* PYTHONPATH PYTHONHOME \
    PYTHONSTARTUP PYTHONUSERBASE PYTHONWARNINGS PYTHONINSPECT PIP_* UV_* NODE_OPTIONS NODE_PATH \
    NPM_CONFIG_* npm_config_* YARN_* RUBYOPT RUBYLIB BUNDLE_* CARGO CARGO_* RUSTC* RUSTFMT \
    RUSTUP_* GOFLAGS GOROOT GOTOOLCHAIN *JAVA_OPTIONS JAVA_TOOL_OPTIONS KUBECONFIG KUBECTL_* \
    HELM_* DOCKER_CONFIG TF_CLI_* AWS_CONFIG_FILE RUFF_* SIMPLE_BACKUP_SUFFIX";

const HARMLESS: &str = "GIT_TERMINAL_PROMPT GIT_OPTIONAL_LOCKS GIT_AUTHOR_* GIT_COMMITTER_* \
    GIT_ROOT GIT_SHA GIT_BRANCH GIT_COMMIT GH_REPO GH_HOST GH_TOKEN GH_FORCE_TTY GH_NO_* \
    GH_PROMPT_DISABLED CARGO_TERM_*";

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Influence {
    #[default]
    None,
    /// The program is still the one named, but can no longer be vouched for.
    Configures,
    Hijacks,
}

pub fn influence(name: &str, value: Option<&str>) -> Influence {
    let is_switched_off = (name.ends_with("PAGER") || name.ends_with("EDITOR"))
        && value.is_some_and(|value| value.is_empty() || lists("cat true :", value));
    if covers(HIJACKING, name) {
        Influence::Hijacks
    } else if covers(CONFIGURING, name) && !covers(HARMLESS, name) && !is_switched_off {
        Influence::Configures
    } else {
        Influence::None
    }
}
