//! Named points at which a debug build can be made to die, so that tests can prove recovery.
//! A release build has none.

/// `AGNT_FAULT=abort:NAME` or `panic:NAME` takes effect here.
#[inline]
pub fn point(name: &str) {
    if !cfg!(debug_assertions) {
        return;
    }
    match super::environment::var("AGNT_FAULT").as_deref().and_then(|fault| fault.split_once(':')) {
        Some(("abort", at)) if at == name => std::process::exit(137),
        Some(("panic", at)) if at == name => panic!("fault injected at `{name}`"),
        _ => {}
    }
}
