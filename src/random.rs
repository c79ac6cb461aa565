//! Seeded randomness.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use sha2::{Digest, Sha256};

/// Numbers in [0, 1) that depend on `seed` and `purpose` alone, on every system and in every
/// release. Each purpose has its own stream, so a new group moves no other.
pub fn random_stream(seed: u64, purpose: &str) -> impl FnMut() -> f64 + use<> {
    let key = Sha256::new().chain_update(seed.to_le_bytes()).chain_update(purpose).finalize();
    let mut generator = ChaCha8Rng::from_seed(key.into());
    move || (generator.next_u64() >> 11) as f64 / (1u64 << 53) as f64
}
