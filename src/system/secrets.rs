//! Masking, with the secrets that this process has come across.

use std::collections::BTreeSet;
use std::sync::{LazyLock, Mutex, PoisonError};

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::report::secrets;

static IN_ENVIRONMENT: LazyLock<Vec<String>> = LazyLock::new(|| {
    let variables =
        std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    variables.filter(|(name, value)| secrets::is_in_variable(name, value)).map(|(_, value)| value).collect()
});
static REMEMBERED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// From now on, the secrets in `text` are masked wherever they stand.
pub fn remember(text: &str) {
    remember_these(secrets::learn(text));
}

pub fn remember_these(found: Vec<String>) {
    REMEMBERED.lock().unwrap_or_else(PoisonError::into_inner).extend(found);
}

pub fn from_environment_in(text: &str) -> Vec<String> {
    IN_ENVIRONMENT.iter().filter(|secret| text.contains(*secret)).cloned().collect()
}

pub fn mask(text: &str) -> String {
    secrets::mask(text, &known(text))
}

/// `value` with each of its strings masked.
pub fn masked<T: Serialize + DeserializeOwned>(value: &T) -> Result<T> {
    // By way of text, since `from_value` would compile a second reader for every stored type.
    Ok(serde_json::from_str(&masked_json(value)?.to_string())?)
}

pub fn masked_json(value: &impl Serialize) -> Result<serde_json::Value> {
    let mut value = serde_json::to_value(value)?;
    let known = known(&value.to_string());
    secrets::mask_strings(&mut value, &known);
    Ok(value)
}

fn known(text: &str) -> Vec<String> {
    let remembered = REMEMBERED.lock().unwrap_or_else(PoisonError::into_inner).clone();
    IN_ENVIRONMENT.iter().cloned().chain(remembered).chain(secrets::learn(text)).collect()
}
