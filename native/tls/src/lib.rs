//! The certificate of the HTTPS endpoint: the user's own, or one that Patchbay makes and renews.
//!
//! All hubs of one user share it. This crate opens no port.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};

use patchbay_config::{
    Home,
    home::{Lock, create_private_dir, read_state, write_private, write_state},
};
use patchbay_files::IoContext;
use patchbay_protocol::Result;
use rcgen::{CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair};
use serde::{Deserialize, Serialize};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        ServerConfig,
        crypto::ring,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
};

const FORMAT: u32 = 1;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// macOS refuses a server's certificate that lasts over 825 days.
const LIFETIME: Duration = DAY.saturating_mul(820);
const RENEWAL_MARGIN: Duration = DAY.saturating_mul(30);

/// The certificate in use.
pub struct Certificate {
    /// A PEM file for clients to trust, which holds no key.
    pub file: PathBuf,
    chain: String,
    key: String,
}

/// Certificate and key share one file, so that they are replaced together.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct SelfSigned {
    format: u32,
    /// Seconds since 1970.
    renew_at: u64,
    certificate: String,
    key: String,
}

impl Certificate {
    /// `tls/cert.pem` with `tls/key.pem` if the user has put them there, else Patchbay's own. Blocks.
    pub fn load(home: &Home) -> Result<Self> {
        let folder = home.path().join("tls");
        let file = folder.join("cert.pem");
        let key = folder.join("key.pem");
        // One file without the other, or a broken link, is reported. Patchbay's own is not used instead.
        if [&file, &key].iter().all(|path| path.symlink_metadata().is_err()) {
            return Self::self_signed(&folder, SystemTime::now());
        }
        let read = |path: &Path| fs::read_to_string(path).cannot("read", path);
        let supplied = Self { chain: read(&file)?, key: read(&key)?, file };
        supplied.server_config()?;
        Ok(supplied)
    }

    fn self_signed(folder: &Path, now: SystemTime) -> Result<Self> {
        create_private_dir(folder)?;
        let _lock = Lock::wait_for(&folder.join("lock"))?;
        let state = folder.join("self-signed.json");
        let file = folder.join("self-signed.pem");
        let now = now.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let made = match read_state::<SelfSigned>(&state).filter(|made| now.as_secs() < made.renew_at) {
            Some(made) => made,
            None => {
                let made = SelfSigned::make(now).map_err(io::Error::other).cannot("make", &file)?;
                write_state(&state, &made)?;
                tracing::info!("made the certificate {}", file.display());
                made
            }
        };
        if !fs::read_to_string(&file).is_ok_and(|exported| exported == made.certificate) {
            write_private(&file, made.certificate.as_bytes())?;
        }
        Ok(Self { file, chain: made.certificate, key: made.key })
    }

    #[allow(deprecated, reason = "ring has no post-quantum key exchange, which loopback does not need")]
    fn server_config(&self) -> Result<ServerConfig> {
        let build = || -> Result<_, Box<dyn std::error::Error>> {
            let chain = CertificateDer::pem_slice_iter(self.chain.as_bytes()).collect::<Result<_, _>>()?;
            let builder = ServerConfig::builder_with_provider(Arc::new(ring::default_provider()));
            let builder = builder.with_safe_default_protocol_versions()?.with_no_client_auth();
            Ok(builder.with_single_cert(chain, PrivateKeyDer::from_pem_slice(self.key.as_bytes())?)?)
        };
        let advice = "supply a PEM certificate and its unencrypted key, or delete both files";
        Ok(build()
            .map_err(|error| io::Error::other(format!("{error}; {advice}")))
            .cannot("use", &self.file)?)
    }

    /// The command that makes this system trust the certificate, for PowerShell on Windows and else `sh`.
    pub fn install_command(&self) -> String {
        let file = self.file.to_string_lossy();
        if cfg!(windows) {
            return format!("certutil -user -addstore Root '{}'", file.replace('\'', "''"));
        }
        // Quoting fails only on a NUL, and no path has one.
        let file = shlex::try_quote(&file).unwrap_or_default();
        let sudo = if runs_as_root() { "" } else { "sudo " };
        if cfg!(target_os = "macos") {
            format!(
                "security add-trusted-cert -r trustRoot -p ssl -k ~/Library/Keychains/login.keychain-db {file}"
            )
        } else if Path::new("/usr/local/share/ca-certificates").is_dir() {
            format!(
                "{sudo}install -m 644 {file} /usr/local/share/ca-certificates/patchbay.crt && {sudo}update-ca-certificates"
            )
        } else {
            format!("{sudo}trust anchor --store {file}")
        }
    }
}

impl SelfSigned {
    /// A certificate for loopback that cannot sign others, so that trusting it trusts nothing else.
    fn make(now: Duration) -> Result<Self, rcgen::Error> {
        let mut params = CertificateParams::new(["localhost", "127.0.0.1", "::1"].map(String::from))?;
        params.distinguished_name = DistinguishedName::new();
        params.distinguished_name.push(DnType::CommonName, "Patchbay on localhost");
        params.is_ca = IsCa::ExplicitNoCa;
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        let epoch = rcgen::date_time_ymd(1970, 1, 1);
        params.not_before = epoch + now - DAY;
        params.not_after = epoch + now + LIFETIME;
        let key = KeyPair::generate()?;
        Ok(Self {
            format: FORMAT,
            renew_at: (now + LIFETIME - RENEWAL_MARGIN).as_secs(),
            certificate: params.self_signed(&key)?.pem(),
            key: key.serialize_pem(),
        })
    }
}

/// Accepts TLS connections with the certificate as it is on disk now. Blocks.
pub fn acceptor(home: &Home) -> Result<TlsAcceptor> {
    Ok(Arc::new(Certificate::load(home)?.server_config()?).into())
}

/// Root needs no `sudo`, and in a container often has none. Known only on Linux.
fn runs_as_root() -> bool {
    #[cfg(unix)]
    return fs::metadata("/proc/self").is_ok_and(|own| std::os::unix::fs::MetadataExt::uid(&own) == 0);
    #[cfg(not(unix))]
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_certificate_is_kept_until_it_nears_its_end() {
        let folder = tempfile::tempdir().unwrap();
        let after = |days| Certificate::self_signed(folder.path(), SystemTime::now() + DAY * days).unwrap();
        let first = after(0);
        assert_eq!(after(700).chain, first.chain);
        let renewed = after(800);
        assert_ne!(renewed.key, first.key);
        assert_eq!(fs::read_to_string(&renewed.file).unwrap(), renewed.chain);
        renewed.server_config().unwrap();
    }

    #[test]
    fn a_supplied_pair_is_used_if_it_is_whole_and_matches() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path());
        let stranger = Certificate::load(&home).unwrap();
        let own = SelfSigned::make(DAY).unwrap();
        let write = |name, text: &str| fs::write(folder.path().join("tls").join(name), text).unwrap();
        let error = || Certificate::load(&home).err().unwrap().to_string();

        write("cert.pem", &own.certificate);
        assert!(error().contains("key.pem"));
        write("key.pem", &stranger.key);
        assert!(error().contains("delete both files"));
        write("key.pem", &own.key);
        assert_eq!(Certificate::load(&home).unwrap().chain, own.certificate);
    }
}
