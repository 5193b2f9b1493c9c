/**
 * Boolean circuits between two parties, secure against a malicious peer by default.
 * @module
 */

export { Circuit } from './2pc/circuit.js';
export { type EngineCircuit, type EngineSession, type EngineValue, HelixEngine } from './2pc/engine.js';
export { Party, type RunOptions } from './2pc/party.js';
export type { PartyOptions } from './2pc/session.js';
export { OtError } from './util/errors.js';
