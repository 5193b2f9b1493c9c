// The crate prefers seeds to the expanded secret keys of FIPS 203, which are what is compared here.
#![allow(deprecated)]
use crate::items;
use ml_kem::{Decapsulate, DecapsulationKey768, EncapsulationKey768, ExpandedKeyEncoding, KeyExport};
use wasm_bindgen::prelude::*;

#[derive(Default)]
#[wasm_bindgen(getter_with_clone)]
pub struct KeyPairs {
    #[wasm_bindgen(js_name = publicKeys)]
    pub public_keys: Vec<u8>,
    #[wasm_bindgen(js_name = secretKeys)]
    pub secret_keys: Vec<u8>,
}

#[derive(Default)]
#[wasm_bindgen(getter_with_clone)]
pub struct Encapsulations {
    pub ciphertexts: Vec<u8>,
    pub secrets: Vec<u8>,
}

#[wasm_bindgen(js_name = mlKem768KeyGen)]
pub fn key_gen(seeds: &[u8]) -> KeyPairs {
    let mut out = KeyPairs::default();
    for seed in items::<64>(seeds) {
        let key = DecapsulationKey768::from_seed((*seed).into());
        out.public_keys.extend_from_slice(&key.encapsulation_key().to_bytes());
        out.secret_keys.extend_from_slice(&key.to_expanded_bytes());
    }
    out
}

#[wasm_bindgen(js_name = mlKem768Encaps)]
pub fn encaps(public_keys: &[u8], coins: &[u8]) -> Result<Encapsulations, JsError> {
    let mut out = Encapsulations::default();
    for (key, coin) in items::<1184>(public_keys).zip(items::<32>(coins)) {
        let (ciphertext, secret) = EncapsulationKey768::new(key.into())?.encapsulate_deterministic(coin.into());
        out.ciphertexts.extend_from_slice(&ciphertext);
        out.secrets.extend_from_slice(&secret);
    }
    Ok(out)
}

#[wasm_bindgen(js_name = mlKem768Decaps)]
pub fn decaps(secret_keys: &[u8], ciphertexts: &[u8]) -> Result<Vec<u8>, JsError> {
    let mut secrets = Vec::new();
    for (key, ciphertext) in items::<2400>(secret_keys).zip(items::<1088>(ciphertexts)) {
        secrets.extend_from_slice(&DecapsulationKey768::from_expanded(key.into())?.decapsulate(ciphertext.into()));
    }
    Ok(secrets)
}
