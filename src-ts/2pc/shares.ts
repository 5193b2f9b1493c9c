// Authenticated shares of bits: making them from one OT each way, and opening them.
import { SHARE_LEN } from '../kernels/generated/circuit.js';
import { BLOCK, DIGEST, items } from '../ot/party.js';
import { OT_CHUNK } from '../ot/transfer/arguments.js';
import { concat, wipe } from '../util/bytes.js';
import { Semaphore } from '../util/semaphore.js';
import { encodeFields } from '../util/xof.js';
import { bytesFor } from './link.js';
import { NAMES, type Session } from './session.js';

/** Makes shares of random bits. Requests that overlap take their OTs in the order that they were made. */
export class ShareSource {
  readonly #session: Session;
  readonly #sending = new Semaphore(1);
  readonly #receiving = new Semaphore(1);

  constructor(session: Session) {
    this.#session = session;
  }

  async make(count: number): Promise<Uint8Array> {
    const { kernels, party, link, sender, receiver } = this.#session;
    const shares = this.#session.scratch(count * SHARE_LEN);
    // Each chunk of OTs goes over the one before, since fresh memory costs more than copying.
    const reusing = () => ({ out: new Uint8Array(OT_CHUNK * BLOCK) });
    const setKeys = async (): Promise<void> => {
      let first = 0;
      for await (const ots of (await sender).correlatedStream(count, reusing())) {
        kernels.circuitSetKeys(items(shares, { first, count: ots.count }, SHARE_LEN), ots.q, ots.count);
        wipe(ots.q);
        first += ots.count;
      }
    };
    const setMacs = async (): Promise<void> => {
      let first = 0;
      for await (const ots of (await receiver).correlatedStream(count, reusing())) {
        const { count: made, messages, choices } = ots;
        kernels.circuitSetMacs(items(shares, { first, count: made }, SHARE_LEN), messages, choices, party, made);
        wipe(messages, choices);
        first += made;
      }
    };
    await Promise.all([this.#sending.run(setKeys), this.#receiving.run(setMacs)].map((work) => link.watch(work)));
    return shares;
  }
}

/** Some shares, and the step and the number that set their tags apart from all others. */
export interface Opening {
  step: 'bucket' | 'beaver' | 'check' | 'output';
  number: number;
  shares: Uint8Array;
}

const prefixOf = ({ sid }: Session, party: number, { step, number }: Opening): Uint8Array =>
  encodeFields('ot1/2pc-tag', sid, NAMES[party], step, number);

/** This party's bits, and the tag that vouches for them. */
export function prove(session: Session, opening: Opening): { bits: Uint8Array; tag: Uint8Array } {
  const [count, prefix] = [opening.shares.length / SHARE_LEN, prefixOf(session, session.party, opening)];
  const [bits, tag] = [session.secret(bytesFor(count)), session.secret(DIGEST)];
  session.kernels.circuitOpen(bits, tag, prefix, prefix.length, opening.shares, count);
  return { bits, tag };
}

/**
 * Returns the shared bits, if the tag shows that these are the peer's.
 * @throws {@link OtError} `PEER_CHEATED` if not.
 */
export function verify(session: Session, opening: Opening, bits: Uint8Array, tag: Uint8Array): Uint8Array {
  const [count, prefix] = [opening.shares.length / SHARE_LEN, prefixOf(session, 1 - session.party, opening)];
  const [opened, expected] = [new Uint8Array(bits.length), new Uint8Array(DIGEST)];
  session.kernels.circuitExpect(opened, expected, prefix, prefix.length, opening.shares, bits, session.delta, count);
  session.verify(expected, tag, opening.step === 'check' ? 'check of the gates' : `${opening.step} opening`);
  return opened;
}

export function sendOpening(session: Session, name: string, opening: Opening): void {
  const { bits, tag } = prove(session, opening);
  session.link.send(name, concat([bits, tag]));
  session.release(bits, tag);
}

export async function receiveOpening(session: Session, name: string, opening: Opening): Promise<Uint8Array> {
  const message = await session.link.receive(name, opening.shares.length / SHARE_LEN, DIGEST);
  return verify(session, opening, message.subarray(0, -DIGEST), message.subarray(-DIGEST));
}

/** Opens shares to both parties. */
export function open(session: Session, name: string, opening: Opening): Promise<Uint8Array> {
  sendOpening(session, name, opening);
  return receiveOpening(session, name, opening);
}
