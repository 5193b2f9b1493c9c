//! `bindgen <module.wasm> <folder>`: the one job of wasm-bindgen's command line that is needed here.
use std::{env, error::Error};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, module, folder] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: bindgen <module.wasm> <folder>".into());
    };
    Ok(Bindgen::new().input_path(module).web(true)?.generate(folder)?)
}
