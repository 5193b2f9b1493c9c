// Runs a benchmark of emp-ot, the native peer. EMP_OT names the folder that holds its programs.
import { execFile } from 'node:child_process';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import { freePorts } from '../support/ports.js';

const RESULT = /([^\t\n]+)\t([\d.]+) MOTps/g;

/** Whether emp-ot is missing, which this says aloud. */
export function lacksEmp() {
  if (!process.env.EMP_OT) console.error('SKIPPED: the race with emp-ot. Set EMP_OT to the folder of its benchmarks.');
  return !process.env.EMP_OT;
}

/**
 * Runs both parties of one of its programs over loopback. Each of its settings times 2^logCount correlated OTs.
 * @returns Nanoseconds an OT at the slower party, by the program's name for each setting, such as "Ferret b11 mali RCOT".
 */
export async function timeEmp(program, logCount) {
  const [port] = await freePorts(1);
  // Our outputs get huge pages, so the peer's do too.
  const env = { ...process.env, GLIBC_TUNABLES: 'glibc.malloc.hugetlb=1' };
  const run = (party) =>
    promisify(execFile)(resolve(process.env.EMP_OT, program), [party, port, logCount], { env, timeout: 100_000 });
  const times = {};
  for (const { stdout } of await Promise.all([run(1), run(2)])) {
    for (const [, name, millions] of stdout.matchAll(RESULT)) times[name] = Math.max(times[name] ?? 0, 1000 / millions);
  }
  if (Object.keys(times).length === 0) throw new Error(`${program} printed no result`);
  return times;
}
