use crate::items;
use curve25519_dalek::{MontgomeryPoint, RistrettoPoint, Scalar, ristretto::CompressedRistretto};
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use wasm_bindgen::prelude::*;

/// libsodium ignores the top bit of a ristretto255 scalar.
fn scalar(bytes: &[u8; 32]) -> Scalar {
    let mut bytes = *bytes;
    bytes[31] &= 0x7f;
    Scalar::from_bytes_mod_order(bytes)
}

#[wasm_bindgen]
pub fn x25519(scalars: &[u8], points: &[u8]) -> Vec<u8> {
    let pairs = items(scalars).zip(items(points));
    pairs.flat_map(|(n, point)| MontgomeryPoint(*point).mul_clamped(*n).0).collect()
}

#[wasm_bindgen(js_name = x25519Base)]
pub fn x25519_base(scalars: &[u8]) -> Vec<u8> {
    items(scalars).flat_map(|n| MontgomeryPoint::mul_base_clamped(*n).0).collect()
}

#[wasm_bindgen(js_name = ristrettoMul)]
pub fn ristretto_mul(scalars: &[u8], points: &[u8]) -> Result<Vec<u8>, JsError> {
    let mut products = Vec::with_capacity(points.len());
    for (n, point) in items(scalars).zip(items(points)) {
        let point = CompressedRistretto(*point).decompress().ok_or_else(|| JsError::new("invalid point"))?;
        products.extend((scalar(n) * point).compress().0);
    }
    Ok(products)
}

#[wasm_bindgen(js_name = ristrettoMulBase)]
pub fn ristretto_mul_base(scalars: &[u8]) -> Vec<u8> {
    items(scalars).flat_map(|n| RistrettoPoint::mul_base(&scalar(n)).compress().0).collect()
}

#[wasm_bindgen(js_name = ristrettoFromHash)]
pub fn ristretto_from_hash(hashes: &[u8]) -> Vec<u8> {
    items(hashes).flat_map(|hash| RistrettoPoint::from_uniform_bytes(hash).compress().0).collect()
}

#[wasm_bindgen(js_name = ed25519PublicKey)]
pub fn ed25519_public_key(seeds: &[u8]) -> Vec<u8> {
    items(seeds).flat_map(|seed| SigningKey::from_bytes(seed).verifying_key().to_bytes()).collect()
}

#[wasm_bindgen(js_name = ed25519Sign)]
pub fn ed25519_sign(seed: &[u8], message: &[u8]) -> Result<Vec<u8>, JsError> {
    Ok(SigningKey::from_bytes(seed.try_into()?).sign(message).to_bytes().into())
}

#[wasm_bindgen(js_name = ed25519Verify)]
pub fn ed25519_verify(public_key: &[u8], message: &[u8], signature: &[u8]) -> bool {
    VerifyingKey::try_from(public_key)
        .and_then(|key| key.verify_strict(message, &Signature::from_slice(signature)?))
        .is_ok()
}
