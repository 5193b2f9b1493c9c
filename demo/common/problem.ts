// Errors, explained: what happened, what to do, and then the library's own words.
import type { Server } from '../../src-ts/cli/demo/contract.js';
import { element } from './dom.js';
import type { Failure } from './rpc.js';

const RESTART =
  'Check the terminal where the demo was started. If a server has ended, start the demo again and reload this page.';

/** What is known of the servers. It is the cause, whatever the error says. */
interface Findings {
  gone?: Server[];
  restarted?: boolean;
}

function explain(
  { code, party = 'server' }: Failure,
  { gone = [], restarted }: Findings,
): [what: string, advice: string] {
  if (restarted) return ['The demo has restarted.', 'Reload this page to use its new servers.'];
  if (gone.length > 1) return ['Neither server can be reached.', RESTART];
  if (gone.length > 0) return [`The ${gone[0]} cannot be reached.`, RESTART];
  const server = party === 'peer' ? 'server' : party;
  switch (code) {
    case 'UNREACHABLE':
    case 'CLOSED':
      return [`The ${server} cannot be reached.`, RESTART];
    case 'TIMEOUT':
      return [`The ${server} has gone quiet.`, `Try again. ${RESTART}`];
    case 'BUSY':
      return [`The ${server} is busy.`, 'Close other tabs of this demo, or wait a moment, and try again.'];
    case 'ALLOWANCE':
      return [
        'That needs more rows than one deck allows.',
        'Ask for fewer, or start the demo with a larger --allowance.',
      ];
    case 'LIMIT':
      return ['That is too large.', 'Try a shorter key, or a smaller file.'];
    case 'UNAUTHORIZED':
      return [`The ${server} refused this page.`, 'Open the address that the demo printed.'];
    case 'INTEGRITY':
    case 'BAD_MESSAGE':
    case 'PEER_CHEATED':
      return ['An answer failed its check, and was thrown away.', 'A server or something on the way changed it.'];
    default:
      return ['That did not work.', RESTART];
  }
}

export function problem(error: unknown, findings: Findings = {}): HTMLElement {
  const failure = error as Failure;
  const [what, advice] = explain(failure, findings);
  const detail = [failure.code, failure.message].filter(Boolean).join(': ');
  const made = element(
    'div',
    'problem',
    element('strong', '', what),
    element('p', '', advice),
    element('code', '', detail),
  );
  made.role = 'alert';
  return made;
}
