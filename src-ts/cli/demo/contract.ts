// What the demo's servers and its pages agree on. The pages import this file, so it imports nothing that runs.

export interface ServedTable {
  url: string;
  kind: 'indexed' | 'keyed';
  count: number;
  /** All the records together, without padding, where that is known. */
  recordBytes?: number;
}

export interface ServedReplica extends ServedTable {
  /** What each server holds. */
  bytes: number;
  /** The shares that one lookup sends to both servers. */
  shareBytes: { computational: number; unconditional: number };
  /** What a lookup from one server sends, if that way is served. */
  oneServerBytes?: number;
}

export interface ServedDeck extends ServedTable {
  /** What the sender deals to the helper. */
  deckBytes: number;
  /** What unconditional mode uploads for one deck. */
  uploadBytes: { helix: number; priority: number };
}

/** A key, or a position from 0. */
export type Query = string | number;

export interface Choice {
  label: string;
  query: Query;
}

export interface ServedFile {
  name: string;
  keyColumn?: string;
  /** Whether records are rows, stored as JSON. Any other record is the user's own text, whatever it looks like. */
  hasRows: boolean;
  /** Which method suits it. */
  advice?: string;
}

/** What the sender serves. It has at least one of the two tables. */
export interface Catalogue {
  /** Without a file, the replica has WordNet's words and the decks its senses. */
  file?: ServedFile;
  replica?: ServedReplica;
  deck?: ServedDeck;
  /** The records that the page's priority list holds at first. */
  shortlist: Choice[];
}

export type Server = 'sender' | 'helper';

/** The contents of /demo.json. */
export interface Site extends Catalogue, Record<Server, string> {
  /** The sender's back end. */
  backend: string;
}

export const healthUrlOf = (server: string): string => `${server.replace(/^ws/, 'http')}/-/health`;

/** A word's definitions under each part of speech, the commonest first. */
export type WordRecord = Record<string, string[]>;

export interface SenseRecord {
  word: string;
  part: string;
  definition: string;
}
