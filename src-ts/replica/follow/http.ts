// Reads published files from an HTTP host: through proxies and redirects, unpacked, and again after a passing fault.
import { pipeline, type Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import type { Dispatcher } from 'undici';
import { DEFAULT_TIMEOUT_MS } from '../../util/deadline.js';
import { OtError } from '../../util/errors.js';
import { Scope } from '../../util/scope.js';
import { FILES, POINTER } from '../format/files.js';
import { collect } from './collect.js';

type HeaderValues = Record<string, string>;

/** Headers to send to a host, or a function that gives them for each request's URL. */
export type HostHeaders = HeaderValues | ((url: URL) => HeaderValues | Promise<HeaderValues>);

export interface UrlOptions {
  /** They go only to the folder's own origin. */
  headers?: HostHeaders;
  /** Gives the authorities to trust now, in place of the system's. */
  ca?(): string | undefined;
  /** Never goes through the proxy that the environment names. */
  direct?: boolean;
  /** The longest silence to wait through. */
  timeoutMs?: number;
  /** Reads why the host refused, where it says more than a status. */
  readRefusal?(status: number, body: Readable): OtError | Promise<OtError>;
}

const REDIRECTS = [301, 302, 303, 307, 308];
const MAX_REDIRECTS = 5;
/** The waits before a file is asked for again. Giving up on one file would discard the whole download. */
const RETRY_MS = [100, 400, 1600, 3200];
const PROXY_VARIABLES = ['HTTPS_PROXY', 'https_proxy', 'HTTP_PROXY', 'http_proxy'];

/** Sources share connections. An idle one does not keep the process alive. */
const dispatchers = new Map<string, Dispatcher>();

async function dispatcherFor(ca: string | undefined, direct = false): Promise<Dispatcher> {
  const { Agent, EnvHttpProxyAgent } = await import('undici');
  // Making an agent for proxies prints a warning that it is experimental, so it is made only where there is one.
  const proxies = direct ? '' : PROXY_VARIABLES.map((name) => process.env[name] ?? '').join('');
  const key = JSON.stringify([ca, proxies]);
  // A request has a deadline of its own.
  const options = { connect: { ca }, headersTimeout: 0, bodyTimeout: 0 };
  if (!dispatchers.has(key)) dispatchers.set(key, proxies ? new EnvHttpProxyAgent(options) : new Agent(options));
  return dispatchers.get(key) as Dispatcher;
}

const lasting = (message: string): OtError => new OtError('UNREACHABLE', message, undefined, { retryable: false });

function refusalOf(status: number): OtError {
  if (status === 404) return new OtError('NOT_FOUND', 'the host has no such file');
  if (status === 401 || status === 403) return new OtError('UNAUTHORIZED', `the host refuses to serve it (${status})`);
  const retryable = status >= 500 || status === 408 || status === 429;
  return new OtError('UNREACHABLE', `the host answered with status ${status}`, undefined, { retryable });
}

/** The target stays out of errors, since its query may be a credential. */
function redirectOf(from: URL, location: unknown): URL {
  const to = URL.canParse(`${location}`, from.href) ? new URL(`${location}`, from) : undefined;
  if (location && to && ['https:', from.protocol].includes(to.protocol)) return to;
  throw lasting('the host redirects to no URL, or to one that is less secure');
}

/** Some hosts pack every response, whatever was asked. */
function unpacked({ headers, body }: Dispatcher.ResponseData): Readable {
  const encoding = `${headers['content-encoding']}`.toLowerCase();
  if (encoding === 'br') return pipeline(body, createBrotliDecompress(), () => {});
  return /^(x-)?gzip$|^deflate$/.test(encoding) ? pipeline(body, createUnzip(), () => {}) : body;
}

function basicAuthorization({ username, password }: URL): HeaderValues {
  if (!username && !password) return {};
  return { authorization: `Basic ${Buffer.from(decodeURIComponent(`${username}:${password}`)).toString('base64')}` };
}

/** The URL's query goes with every request, as a signed URL needs. It and any password stay out of errors. */
export class UrlSource {
  readonly #folder: URL;
  readonly #options: UrlOptions;

  constructor(folder: URL, options: UrlOptions = {}) {
    this.#folder = folder;
    this.#options = options;
  }

  async read(fileName: string, limit: number, signal?: AbortSignal): Promise<Uint8Array> {
    const url = new URL(this.#folder);
    url.pathname = `${url.pathname.replace(/\/$/, '')}/${fileName}`;
    // Any other file is polled, and so is asked for again anyway.
    const waits = fileName.startsWith(`${FILES}/`) ? [...RETRY_MS] : [];
    for (;;) {
      const scope = new Scope();
      scope.follow(signal);
      try {
        return await scope.race(this.#get(url, fileName === POINTER, limit, scope));
      } catch (cause) {
        signal?.throwIfAborted();
        const { code, retryable } =
          cause instanceof OtError ? cause : ({ code: 'UNREACHABLE', retryable: true } as const);
        const why = (cause as Error).message || (cause as NodeJS.ErrnoException).code;
        const failure = new OtError(code, `${url.origin}${url.pathname}: ${why}`, undefined, { cause });
        if (!retryable || waits.length === 0) throw failure;
      } finally {
        scope.end();
      }
      // The timer's own AbortError is dropped, so that the caller gets the signal's reason.
      await sleep(waits.shift(), undefined, { signal }).catch(() => signal?.throwIfAborted());
    }
  }

  async #get(first: URL, changes: boolean, limit: number, scope: Scope): Promise<Uint8Array> {
    const { ca, direct, timeoutMs = DEFAULT_TIMEOUT_MS, readRefusal = refusalOf } = this.#options;
    const dispatcher = await dispatcherFor(ca?.(), direct);
    const silence = scope.endAfter(timeoutMs, () => new OtError('TIMEOUT', `the host was silent for ${timeoutMs} ms`));
    const stop = new AbortController();
    scope.defer(() => stop.abort());

    for (let [url, redirects] = [first, 0]; redirects <= MAX_REDIRECTS; redirects++) {
      const response = await dispatcher.request({
        method: 'GET',
        origin: url.origin,
        path: url.pathname + url.search,
        headers: {
          'user-agent': 'helix-ot',
          ...(changes && { 'cache-control': 'no-cache' }),
          ...(await this.#credentialsFor(url)),
        },
        signal: stop.signal,
      });
      // A body that is left unread fails when the scope ends.
      response.body.on('error', () => {});
      const { statusCode: status } = response;
      if (status === 200) return collect(unpacked(response), limit, () => silence.restart());
      if (!REDIRECTS.includes(status)) throw await readRefusal(status, response.body);
      url = redirectOf(url, response.headers.location);
      await response.body.dump();
    }
    throw lasting(`the host redirects more than ${MAX_REDIRECTS} times`);
  }

  async #credentialsFor(url: URL): Promise<HeaderValues> {
    if (url.origin !== this.#folder.origin) return {};
    const { headers = {} } = this.#options;
    const given = Object.entries(typeof headers === 'function' ? await headers(new URL(url)) : headers);
    const lowerCased = given.map(([name, value]) => [name.toLowerCase(), value]);
    return { ...basicAuthorization(this.#folder), ...Object.fromEntries(lowerCased) };
  }
}
