// A server's end of a receiver's link: the greeting, a handler for each call, heartbeats, and closing when idle.
import type { Channel } from '../channel/channel.js';
import { fromHex } from '../util/bytes.js';
import { Deadline } from '../util/deadline.js';
import { OtError } from '../util/errors.js';
import { Scope } from '../util/scope.js';
import type { Call } from './call.js';
import { type AnyMessage, type Codec, codecOf, type Schemas } from './codec.js';
import { Link } from './link.js';
import { errorMessage, expectType, LINK_MESSAGES, type LinkMessage, type OfType, type ServerRole } from './messages.js';

/** A receiver cannot ask to hear from a server more often than this, or on a link with no call than the second. */
const MIN_HEARTBEAT_MS = 20;
const MIN_IDLE_HEARTBEAT_MS = 1000;

/** The receiver at the other end of a link. */
export interface Client {
  address: string;
  /** Of the URL that it dialled. */
  url: URL;
  /** How often it wants to hear from the server. */
  heartbeatMs: number;
  /** Ends with its link. */
  scope: Scope;
  /** The greeting of whichever protocol serves its URL now. */
  welcome(): AnyMessage;
  /** Sends a message that belongs to no call. */
  notify(message: AnyMessage): void;
}

/** What a server does with one protocol's messages. Several protocols can share a link. */
export interface Protocol<M extends AnyMessage = AnyMessage> {
  messages: Schemas;
  /** The most calls that a link may have open when it opens one of these. */
  maxCalls: number;
  /** Whether this protocol greets a link to that URL. */
  serves(url: URL): boolean;
  /** The table that a URL names, for a protocol that has several. */
  tableAt?(url: URL): string;
  welcome?(client: Client): AnyMessage;
  /**
   * By the message that opens the call. What a handler throws goes to the receiver. A message that it returns is sent
   * once the call no longer counts against the link.
   */
  calls: {
    [T in M['type']]?: (call: Call<M>, opening: OfType<M, T>, client: Client) => Promise<AnyMessage | undefined>;
  };
  /** Messages that need no answer. They come on call 0. */
  notices?: { [T in M['type']]?: (message: OfType<M, T>, client: Client) => void };
}

/** A channel that can tell when its peer is sending or reading part of a long message. */
export interface Socket extends Channel {
  onActivity?(listener: () => void): void;
}

export interface HostOptions {
  role: ServerRole;
  timeoutMs: number;
  /** How long a link may stay without a call. */
  idleMs: number;
  /** Hears of failures that are no `OtError`, and so are faults of this server. */
  onFault(error: unknown): void;
}

/** Serves some protocols to any number of links. */
export class Host {
  readonly #protocols: readonly Protocol[];
  readonly #options: HostOptions;
  readonly #codec: Codec<AnyMessage>;
  readonly #links = new Set<Link<AnyMessage>>();
  #draining = false;

  constructor(protocols: readonly Protocol[], options: HostOptions) {
    this.#protocols = protocols;
    this.#options = options;
    this.#codec = codecOf(Object.assign({}, LINK_MESSAGES, ...protocols.map(({ messages }) => messages)));
  }

  /** @throws {@link OtError} `NOT_FOUND` if no protocol serves the URL. */
  protocolAt(url: URL): Protocol {
    const protocol = this.#protocols.find((candidate) => candidate.serves(url));
    if (!protocol) throw new OtError('NOT_FOUND', `this ${this.#options.role} has no table or service of that name`);
    return protocol;
  }

  /** @param path The last part of the path that the receiver dialled, which means the first table unless it names one. */
  #checkSameTable(url: URL, path: Uint8Array): void {
    const dialled = new URL(url);
    dialled.pathname = `/${new TextDecoder().decode(path)}`;
    if (!this.#protocols.some((protocol) => protocol.serves(dialled))) dialled.pathname = '/';
    const { tableAt } = this.protocolAt(url);
    if (tableAt?.(dialled) === tableAt?.(url)) return;
    throw new OtError('NOT_FOUND', "a proxy has led this sealed link to another table than its URL's");
  }

  /** Refuses new calls, and closes each link when its open ones have ended. */
  drain(): void {
    this.#draining = true;
    for (const link of this.#links) link.retire();
  }

  serve(socket: Socket, address: string, url: URL): void {
    const { role, timeoutMs, idleMs, onFault } = this.#options;
    const scope = new Scope();
    const idle = scope.endAfter(timeoutMs, () => new OtError('CLOSED', 'the link was idle'));
    let client: Client | undefined;
    let heartbeat: Deadline | undefined;
    // A call that the receiver has given up may still hold resources, so this can be more than the link's calls.
    let serving = 0;

    const greet = ({ to, heartbeatMs, path }: OfType<LinkMessage, 'hello'>): void => {
      if (to !== role) throw new OtError('BAD_MESSAGE', `this server is a ${role}, not a ${to}`, to);
      if (url.searchParams.has('sealed')) this.#checkSameTable(url, path);
      client = {
        address,
        url,
        heartbeatMs: Math.min(Math.max(heartbeatMs, MIN_HEARTBEAT_MS), idleMs),
        scope,
        welcome: () => this.protocolAt(url).welcome?.(client as Client) as AnyMessage,
        notify: (message) => void link.send(0, message),
      };
      heartbeat = new Deadline(client.heartbeatMs, beat);
      scope.defer(heartbeat.cancel);
      link.send(0, client.welcome());
      idle.restart(idleMs);
    };

    // The receiver waits on only if the next step is this server's, or its own bytes are still coming in.
    const beat = (): void => {
      const { heartbeatMs } = client as Client;
      const moving = link.movedWithin(2 * heartbeatMs); // With less, a beat that came late would miss some bytes.
      link.send(0, { type: 'alive', working: [...link.calls.values()].some((call) => moving || !call.waiting) });
    };

    const onSend = (): void => {
      if (!client) return;
      heartbeat?.restart(serving > 0 ? client.heartbeatMs : Math.max(client.heartbeatMs, MIN_IDLE_HEARTBEAT_MS));
    };

    const serveCall = async (protocol: Protocol, id: number, call: Call<AnyMessage>, opening: never): Promise<void> => {
      let last: AnyMessage | undefined;
      serving++;
      idle.pause();
      onSend();
      try {
        const { maxCalls, calls } = protocol;
        if (serving > maxCalls) throw new OtError('BUSY', `a link may have at most ${maxCalls} calls open`);
        if (!link.usable) throw new OtError('CLOSED', `the ${role} is shutting down`);
        last = await calls[(opening as AnyMessage).type]?.(call, opening, client as Client);
      } catch (error) {
        if (!(error instanceof OtError)) onFault(error);
        last = errorMessage(error, role);
      }
      if (last && !scope.ended) link.send(id, last);
      call.scope.end();
      if (--serving === 0) idle.restart(idleMs);
    };

    const onStray = (id: number, stray: AnyMessage): void => {
      const message = stray as LinkMessage;
      const protocol = this.#protocols.find(({ calls }) => message.type in calls);
      const notice = this.#protocols.find(({ notices }) => notices?.[message.type])?.notices?.[message.type];
      if (!client) greet(expectType(message, 'peer', 'hello'));
      else if (protocol && id > 0) serveCall(protocol, id, link.open(id), message as never);
      else if (notice && id === 0) notice(message as never, client);
      else expectType(message, 'peer', 'hello', 'data', 'credit', 'release'); // Left over from the URL, or from a call.
    };

    const farewell = (reason: unknown): AnyMessage => errorMessage(reason, role);
    const link = new Link(socket, { codec: this.#codec, party: 'peer', timeoutMs, scope, onStray, onSend, farewell });
    socket.onActivity?.(link.heardNews);
    this.#links.add(link);
    scope.defer(() => this.#links.delete(link));
    if (this.#draining) link.retire();

    // A receiver that puts its hello in the URL too is greeted a round trip sooner.
    const early = !scope.ended && url.searchParams.get('hello');
    try {
      if (early) onStray(0, this.#codec.decode(fromHex(early), 'peer').message);
    } catch (error) {
      scope.end(error);
    }
  }
}

/** Returns a function that sends `progress` once a heartbeat, and at up to `steps` equal steps besides. */
export function progressReporter(
  call: Pick<Call<AnyMessage>, 'send'>,
  { heartbeatMs }: Client,
  total: number,
  steps: number,
): (rows: number) => void {
  let [sentAt, step] = [performance.now(), 0];
  return (rows) => {
    const [quietMs, reached] = [performance.now() - sentAt, Math.floor((rows * steps) / total)];
    if (quietMs < heartbeatMs && (reached === step || quietMs < 2 * MIN_HEARTBEAT_MS)) return;
    [sentAt, step] = [sentAt + quietMs, reached];
    call.send({ type: 'progress', rows });
  };
}
