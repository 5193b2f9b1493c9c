// Serves the table in a file, and prints one key's record.
import { Table } from 'helix-ot/server';
import { lookUpIn } from './all-parties.js';

const [path, key] = process.argv.slice(2);
console.log(await lookUpIn(await Table.fromFile(path), key));
