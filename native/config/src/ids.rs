//! Digests and random ids, as hexadecimal.

use sha2::{Digest, Sha256};

/// The first `bytes` of the SHA-256 of `data`, which has 32.
pub fn sha256(data: impl AsRef<[u8]>, bytes: usize) -> String {
    hex(&Sha256::digest(data)[..bytes])
}

/// [`sha256`] of `salt` followed by `text`.
pub fn salted_sha256(salt: &str, text: &str, bytes: usize) -> String {
    hex(&Sha256::new().chain_update(salt).chain_update(text).finalize()[..bytes])
}

/// 128 bits from the system's generator.
pub fn random_id() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the operating system supplies random bytes");
    hex(&bytes)
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
