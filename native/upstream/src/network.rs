//! The way out to the network that the user's variables describe: proxies, and a company's own certificates.
//!
//! The variables are a caller's and the login profile's, which this process may not have. With no proxy
//! among them, reqwest takes this process's, and else the system's.

use std::{ffi::OsStr, fs};

use patchbay_config::environment::Environment;
use patchbay_protocol::VERSION;
use reqwest::{Certificate, Client, ClientBuilder, NoProxy, Proxy, Url, redirect};

/// Each names a PEM file of certificates to trust.
const CERTIFICATE_VARIABLES: [&str; 3] = ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE"];

#[derive(Clone, Default)]
pub(crate) struct Network {
    proxies: Vec<Proxy>,
    certificates: Vec<Certificate>,
}

impl Network {
    /// For reaching `url`. An error reads well after the server's name.
    pub fn towards(url: &Url, variables: &Environment) -> Result<Self, String> {
        // As in curl, the name in lower case comes first.
        let get = |name: &str| {
            let value = variables.get(OsStr::new(&name.to_lowercase())).or(variables.get(OsStr::new(name)));
            value.and_then(|it| it.to_str()).filter(|it| !it.is_empty())
        };
        let mut network = Self::default();
        let exceptions = format!("localhost,127.0.0.1,::1,{}", get("NO_PROXY").unwrap_or_default());
        for name in ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"] {
            let Some(address) = get(name).filter(|_| !is_loopback(url)) else { continue };
            let proxy = match name {
                "HTTPS_PROXY" => Proxy::https(address),
                "HTTP_PROXY" => Proxy::http(address),
                _ => Proxy::all(address),
            };
            let proxy =
                proxy.map_err(|_| format!("cannot be reached, as {name} is not the address of a proxy"))?;
            network.proxies.push(proxy.no_proxy(NoProxy::from_string(&exceptions)));
        }
        if url.scheme() == "https" {
            for pem in CERTIFICATE_VARIABLES.into_iter().filter_map(get).flat_map(fs::read) {
                network.certificates.extend(Certificate::from_pem_bundle(&pem).unwrap_or_default());
            }
        }
        Ok(network)
    }

    /// Whether a client that knows nothing of this would go the same way.
    pub fn is_default(&self) -> bool {
        self.proxies.is_empty() && self.certificates.is_empty()
    }

    /// It follows no redirect, since headers and secrets would go along to any other site.
    pub fn client(&self) -> ClientBuilder {
        choose_cryptography();
        let mut client =
            Client::builder().user_agent(format!("patchbay/{VERSION}")).redirect(redirect::Policy::none());
        for proxy in &self.proxies {
            client = client.proxy(proxy.clone());
        }
        client.tls_certs_merge(self.certificates.clone())
    }
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
}

/// reqwest takes the process's provider of cryptography, and panics if there is none.
#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but needs no C toolchain beyond `cc`")]
pub(crate) fn choose_cryptography() {
    let _ = tokio_rustls::rustls::crypto::ring::default_provider().install_default();
}
