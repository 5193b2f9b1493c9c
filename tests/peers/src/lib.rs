//! curve25519-dalek and RustCrypto behind the calls of `helix-ot/primitives`, flat batches included, so that a batch
//! crosses the boundary once for them too. Input that a crate refuses throws; a wrong length traps.
mod cipher;
mod curve;
mod kem;

/// The items of a flat batch.
fn items<const N: usize>(batch: &[u8]) -> impl Iterator<Item = &[u8; N]> {
    let (items, rest) = batch.as_chunks();
    assert!(rest.is_empty());
    items.iter()
}
