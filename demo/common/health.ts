// Finds out which server a slow or failed request is owed to. A request cannot tell: either may wait for the other.
import { healthUrlOf, type Server, type Site } from '../../src-ts/cli/demo/contract.js';

const PATIENCE_MS = 1500;

export const SERVERS: Server[] = ['sender', 'helper'];

/** A server that is paused or overloaded is silent. One that has ended is gone. */
type Health = 'well' | 'silent' | 'gone';

const healthOf = (server: string): Promise<Health> =>
  fetch(healthUrlOf(server), { mode: 'no-cors', cache: 'no-store', signal: AbortSignal.timeout(PATIENCE_MS) }).then(
    () => 'well',
    ({ name }) => (name === 'TimeoutError' ? 'silent' : 'gone'),
  );

export async function serversThatAre(health: Health, site: Site, among = SERVERS): Promise<Server[]> {
  const found = await Promise.all(among.map((server) => healthOf(site[server])));
  return among.filter((_, i) => found[i] === health);
}

/** Each start of the demo gives its servers new ports, which only a new load of the page may reach. */
export async function hasRestarted(site: Site): Promise<boolean> {
  try {
    const response = await fetch('/demo.json', { signal: AbortSignal.timeout(PATIENCE_MS) });
    const now: Site | undefined = response.ok ? await response.json() : undefined;
    return SERVERS.some((server) => now?.[server] !== site[server]);
  } catch {
    return false;
  }
}
