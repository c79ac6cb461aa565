//! Prepared assets, handed from one worker of a run to the next.

use std::fs;
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::error::{FileContext, Result};

/// A folder that only one binary uses, for one run. Without one, everything is made afresh.
#[derive(Clone, Debug, Default)]
pub struct Cache(pub Option<PathBuf>);

impl Cache {
    /// What was stored under `key`, or else what `make` gives, which is then stored.
    pub fn get_or_make<T: Serialize + DeserializeOwned>(
        &self,
        key: &str,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let Some(folder) = &self.0 else { return make() };
        let path = folder.join(hex::encode(Sha256::digest(key)));
        if let Some(value) =
            fs::read(&path).ok().and_then(|bytes| postcard::from_bytes(&bytes).ok())
        {
            return Ok(value);
        }
        let value = make()?;
        fs::write(&path, postcard::to_stdvec(&value).writing(&path)?).writing(&path)?;
        Ok(value)
    }
}
