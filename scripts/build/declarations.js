// Reads the HX_KERNEL prototypes of each module. src-c/kernel.h describes them.
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { fromRoot, listFiles } from './files.js';

/**
 * @typedef {object} Parameter
 * @property {string} name
 * @property {string} kind The letter of `hx_entry.kinds`.
 * @property {boolean} secret
 * @property {string} type A number's C type, or an array's macro.
 * @property {string} bounds An array's length, or a number's "min, max", in C.
 *
 * @typedef {{ symbol: string, name: string, returns: boolean, parameters: Parameter[] }} Kernel
 *
 * @typedef {object} Module
 * @property {string} name
 * @property {string[]} headers
 * @property {boolean} [prefersWasm] Set by HX_PREFER_WASM: WebAssembly runs it faster than the portable addon.
 * @property {number} [stackBytes] Set by HX_STACK_LEN: the size of its stack in WebAssembly.
 * @property {Kernel[]} kernels
 * @property {[string, string][]} constants
 */

const MAX_ARGUMENTS = 16;

/** @type {Record<string, string>} */
const ARRAY_KINDS = {
  HX_IN: 'i',
  HX_OUT: 'o',
  HX_INOUT: 'u',
  HX_IN_WORDS: 'I',
  HX_OUT_WORDS: 'O',
  HX_INOUT_WORDS: 'U',
};

/** @type {Record<string, string>} */
const NUMBER_BOUNDS = { size_t: '0, UINT32_MAX', uint32_t: '0, UINT32_MAX', uint64_t: '0, 0x1p53 - 1' };

/** @param {string} name */
export const camelCase = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

/**
 * Splits at the separators that are outside parentheses.
 * @param {string} list
 * @param {RegExp} separator
 */
export function splitOutside(list, separator) {
  const parts = [''];
  let depth = 0;
  for (const character of list) {
    depth += Number(character === '(') - Number(character === ')');
    if (depth === 0 && separator.test(character)) parts.push('');
    else parts[parts.length - 1] += character;
  }
  return parts;
}

/**
 * @param {string} text
 * @returns {Parameter}
 */
function parseParameter(text) {
  const [, secret, type = '', inner, name] = /^\s*(HX_SECRET )?(\w+)(?:\((.*)\))? (\w+)\s*$/.exec(text) ?? [];
  const bounds = inner ?? NUMBER_BOUNDS[type];
  if (!bounds) throw new Error(`cannot bind the parameter "${text.trim()}"`);
  return { name, kind: ARRAY_KINDS[type] ?? 'n', secret: Boolean(secret), type, bounds };
}

/**
 * @param {string} returnType
 * @param {string} symbol
 * @param {string} list
 * @returns {Kernel}
 */
function parseKernel(returnType, symbol, list) {
  if (returnType !== 'void' && returnType !== 'int') throw new Error(`${symbol} must return void or int`);
  const parameters = splitOutside(list, /,/).map(parseParameter);
  if (parameters.length > MAX_ARGUMENTS) throw new Error(`${symbol} has over ${MAX_ARGUMENTS} parameters`);
  const unranged = parameters.filter(({ type }) => type in NUMBER_BOUNDS).map(({ name }) => name);
  for (const { name, kind, bounds } of parameters) {
    if (kind !== 'n' && bounds.split(/\W+/).filter((word) => unranged.includes(word)).length > 1) {
      throw new Error(`the length of ${name} in ${symbol} could overflow: give one of its factors an HX_RANGE`);
    }
  }
  return { symbol, name: camelCase(symbol.replace(/^hx_/, '')), returns: returnType === 'int', parameters };
}

/** @param {string} path */
const readCode = (path) => readFileSync(fromRoot(path), 'utf8').replace(/\/\*.*?\*\//gs, '');

/**
 * The kernels, and the plain numeric constants, of some headers.
 * @param {string} name
 * @param {string[]} headers Paths from src-c.
 * @returns {Module}
 */
export function readModule(name, headers) {
  const code = headers.map((header) => readCode(`src-c/${header}`)).join('\n');
  const prototypes = code.replace(/\s+/g, ' ').matchAll(/HX_KERNEL (\w+) (\w+)\((.*?)\);/g);
  return {
    name,
    headers,
    kernels: [...prototypes].map(([, returnType, symbol, list]) => parseKernel(returnType, symbol, list)),
    constants: [...code.matchAll(/^#define HX_(\w+) +(\d+|0x[\da-f]+) *$/gm)].map(([, name, value]) => [name, value]),
  };
}

/** A module is a file in src-c/bindings/modules. It has what the headers that it includes directly declare. */
export function readModules() {
  return listFiles('src-c/bindings/modules', /\.h$/).map((path) => {
    const code = readCode(path);
    const headers = [...code.matchAll(/#include "(.+)"/g)].map(([, header]) => header);
    const stackBytes = Number(/#define HX_STACK_LEN (\d+)/.exec(code)?.[1]) || undefined;
    return {
      ...readModule(basename(path, '.h'), headers),
      prefersWasm: code.includes('#define HX_PREFER_WASM'),
      stackBytes,
    };
  });
}

/**
 * Each kernel once, in the order of `hx_entries`.
 * @param {Module[]} modules
 */
export function kernelsOf(modules) {
  const kernels = new Map(modules.flatMap((module) => module.kernels).map((kernel) => [kernel.symbol, kernel]));
  return [...kernels.values()].sort((a, b) => (a.symbol < b.symbol ? -1 : 1));
}
