// What the demo's servers and its pages agree on. The pages import this file, so it imports nothing that runs.

export interface ServedTable {
  url: string;
  count: number;
  rows: number;
  rowBytes: number;
  /** All the records together, without padding. */
  recordBytes: number;
}

/** A key, or a position from 0. */
export type Query = string | number;

export interface Choice {
  label: string;
  query: Query;
}

/** What the sender serves. It has at least one of the two tables. */
export interface Catalogue {
  /** Without a file, the tables are WordNet's words and senses. */
  file?: { name: string; keyColumn?: string };
  keyed?: ServedTable;
  indexed?: ServedTable;
  /** The records that the page's priority list holds at first. */
  shortlist: Choice[];
}

/** The contents of /demo.json. */
export interface Site extends Catalogue {
  sender: string;
  helper: string;
  /** The sender's back end. */
  backend: string;
}

export interface WordRecord {
  definition: string;
  senses: number;
}

export interface SenseRecord {
  word: string;
  part: string;
  definition: string;
}
