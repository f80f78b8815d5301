//! One GET request.

use std::io::Read;
use std::time::Duration;

use ureq::tls::{RootCerts, TlsConfig};

const MOST_BODY: u64 = 4 << 20;

pub struct Response {
    pub status: u16,
    pub body: String,
}

pub fn get(url: &str, timeout: Duration) -> Result<Response, String> {
    let config = ureq::Agent::config_builder()
        .timeout_global(Some(timeout))
        .http_status_as_error(false)
        .tls_config(tls())
        .build();
    let request = config.new_agent().get(url).header("Cache-Control", "no-cache");
    let response = request.call().map_err(|error| error.to_string())?;
    let (status, mut body) = (response.status().as_u16(), Vec::new());
    let mut reader = response.into_body().into_reader().take(MOST_BODY);
    reader.read_to_end(&mut body).map_err(|error| error.to_string())?;
    Ok(Response { status, body: String::from_utf8_lossy(&body).into_owned() })
}

/// The system's own roots, so that a company's private authority works as it does in curl.
fn tls() -> TlsConfig {
    let builder = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    #[cfg(any(windows, target_os = "macos"))]
    let builder = builder.provider(ureq::tls::TlsProvider::NativeTls);
    #[cfg(not(any(windows, target_os = "macos")))]
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, which a health probe can do without")]
    let builder = builder.unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
    builder.build()
}
