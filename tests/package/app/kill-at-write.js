// With `node --import`, this kills its own process just before its KILL_AT-th change to the disk.
import fs from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';

let left = Number(process.env.KILL_AT);

function count(object, names) {
  for (const name of names) {
    const original = object[name];
    object[name] = function (...args) {
      if (--left === 0) process.kill(process.pid, 'SIGKILL');
      return original.apply(this, args);
    };
  }
}

const file = await fs.open(new URL(import.meta.url));
count(Object.getPrototypeOf(file), ['writeFile', 'appendFile']);
await file.close();
count(fs, ['writeFile', 'rename', 'rm']);
syncBuiltinESMExports();
