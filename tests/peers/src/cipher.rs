use aes::{Aes128, Aes256};
use ctr::Ctr128BE;
use ctr::cipher::{KeyIvInit, StreamCipher};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_name = aesCtr)]
pub fn aes_ctr(key: &[u8], counter: &[u8], mut data: Vec<u8>) -> Result<Vec<u8>, JsError> {
    match key.len() {
        16 => Ctr128BE::<Aes128>::new_from_slices(key, counter)?.apply_keystream(&mut data),
        _ => Ctr128BE::<Aes256>::new_from_slices(key, counter)?.apply_keystream(&mut data),
    }
    Ok(data)
}
