// The shape of `#wasm/<module>`, which scripts/embed.js writes: the bytes inline, or a real .wasm import for workerd.

export declare function compile(): Promise<WebAssembly.Module>;

/** The same exports as an instance of the module has, translated to JavaScript. */
export declare function importJs(): Promise<WebAssembly.Exports>;
