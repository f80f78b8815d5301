//! One GET request.

use std::io::Read;
use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use fluent_uri::{Iri, IriRef};
use ureq::Proxy;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};

use super::environment;

const MOST_BODY: u64 = 4 << 20;
const MOST_REDIRECTS: usize = 10;

pub enum Answer {
    Page {
        url: String,
        status: u16,
        body: String,
    },
    /// A redirect to another origin, which is never sent the headers.
    Elsewhere(String),
}

pub fn get(url: &str, headers: &[(String, String)], timeout: Duration) -> Result<Answer> {
    let mut url = url.to_owned();
    for _ in 0..=MOST_REDIRECTS {
        let address: Uri = url.parse()?;
        let config = ureq::Agent::config_builder()
            .timeout_global(Some(timeout))
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(proxy_for(&address)?)
            .tls_config(tls())
            .build();
        let request = config.new_agent().get(&address).header("Cache-Control", "no-cache");
        let response = headers
            .iter()
            .fold(request, |request, (name, value)| request.header(name, value.trim()))
            .call()?;
        let status = response.status();
        let Some(location) = response.headers().get("location").filter(|_| status.is_redirection())
        else {
            let mut body = Vec::new();
            response.into_body().into_reader().take(MOST_BODY).read_to_end(&mut body)?;
            return Ok(Answer::Page {
                url,
                status: status.as_u16(),
                body: String::from_utf8_lossy(&body).into_owned(),
            });
        };
        let location = String::from_utf8_lossy(location.as_bytes());
        url = resolved(&location, &url)
            .with_context(|| format!("it redirects to {location}, which is no URL"))?;
        if !is_same_service(&address, &url.parse()?) {
            return Ok(Answer::Elsewhere(url));
        }
    }
    bail!("it redirects more than {MOST_REDIRECTS} times")
}

fn resolved(location: &str, base: &str) -> Option<String> {
    let base = Iri::parse(base).ok()?;
    Some(IriRef::parse(location).ok()?.resolve_against(&base.strip_fragment()).ok()?.into_string())
}

/// The same origin, or the same host over TLS.
fn is_same_service(from: &Uri, to: &Uri) -> bool {
    let door = |uri: &Uri| {
        let is_secure = uri.scheme_str() == Some("https");
        (is_secure, uri.port_u16().unwrap_or(if is_secure { 443 } else { 80 }))
    };
    let is_same_host =
        from.host().zip(to.host()).is_some_and(|(one, other)| one.eq_ignore_ascii_case(other));
    is_same_host && (door(from) == door(to) || (door(from), door(to)) == ((false, 80), (true, 443)))
}

/// By curl's rules. ureq takes any proxy variable for any scheme, and reads `NO_PROXY` more
/// narrowly.
fn proxy_for(address: &Uri) -> Result<Option<Proxy>> {
    let first_of = |names: &[&str]| names.iter().find_map(|name| environment::var(name));
    let exempt = first_of(&["no_proxy", "NO_PROXY"]).unwrap_or_default();
    if is_exempt(address.host().unwrap_or_default(), &exempt) {
        return Ok(None);
    }
    let own = if address.scheme_str() == Some("https") {
        &["https_proxy", "HTTPS_PROXY"][..]
    } else {
        &["http_proxy"]
    };
    let proxy = first_of(own).or_else(|| first_of(&["all_proxy", "ALL_PROXY"]));
    proxy.map(|proxy| Proxy::new(&proxy).context("the proxy variable is no URL")).transpose()
}

fn is_exempt(host: &str, list: &str) -> bool {
    let host = host.trim_matches(['[', ']', '.']).to_lowercase();
    list.to_lowercase().split([',', ' ', '\t']).filter(|entry| !entry.is_empty()).any(|entry| {
        let domain = entry.trim_matches(['[', ']', '.', '*']);
        let is_in_network = entry.parse::<ipnet::IpNet>().is_ok_and(|network| {
            host.parse::<IpAddr>().is_ok_and(|address| network.contains(&address))
        });
        entry == "*" || host == domain || host.ends_with(&format!(".{domain}")) || is_in_network
    })
}

/// The system's own roots, so that a company's private authority works as it does in curl.
fn tls() -> TlsConfig {
    let builder = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    #[cfg(any(windows, target_os = "macos"))]
    let builder = builder.provider(ureq::tls::TlsProvider::NativeTls);
    #[cfg(not(any(windows, target_os = "macos")))]
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, which a health probe can do without"
    )]
    let builder =
        builder.unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
    builder.build()
}

#[cfg(test)]
mod tests {
    use super::{is_exempt, is_same_service};

    #[test]
    fn no_proxy_is_read_as_curl_reads_it() {
        for host in ["localhost", "api.Example.com", "example.com", "10.1.2.3", "[::1]"] {
            assert!(is_exempt(host, "corp, localhost .example.com,10.0.0.0/8, ::1"), "{host}");
        }
        for host in ["notexample.com", "11.1.2.3"] {
            assert!(!is_exempt(host, "corp, localhost .example.com,10.0.0.0/8,"), "{host}");
        }
    }

    #[test]
    fn only_a_step_up_to_tls_may_change_the_origin() {
        let is_same =
            |from: &str, to: &str| is_same_service(&from.parse().unwrap(), &to.parse().unwrap());
        assert!(is_same("http://a.test/x", "https://A.test/y"));
        assert!(!is_same("https://a.test/", "http://a.test/"));
        assert!(!is_same("http://a.test:8000/", "http://a.test:8001/"));
        assert!(!is_same("https://a.test/", "https://login.a.test/"));
    }
}
