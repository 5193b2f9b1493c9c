// Bearer tokens, verified as RFC 8725 advises: the algorithms are pinned, and issuer, audience and expiry are required.
import { createPublicKey, type KeyObject } from 'node:crypto';
import {
  createLocalJWKSet,
  createRemoteJWKSet,
  errors,
  importSPKI,
  type JWTVerifyGetKey,
  type JWTVerifyOptions,
  type JWTVerifyResult,
  jwtVerify,
} from 'jose';
import { readText } from '../../files/disk.js';
import { checkOneOf, listOf } from '../../util/arguments.js';
import { utf8 } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { checkOptions } from '../../util/options.js';
import { isLoopback } from '../network.js';
import { Outage } from './outage.js';

const CLOCK_TOLERANCE_SECONDS = 5;
const JWKS_TIMEOUT_MS = 3000;
/** An unknown key makes the set be fetched again at most this often, so that strangers cannot flood the issuer. */
const JWKS_COOLDOWN_MS = 30_000;
/** RFC 7518, section 3.3. */
const MIN_RSA_BITS = 2048;

const SHARED_ALGORITHMS = ['HS256', 'HS384', 'HS512'];
const PUBLIC_ALGORITHMS = [
  ...['RS', 'PS', 'ES'].flatMap((family) => [256, 384, 512].map((bits) => `${family}${bits}`)),
  'EdDSA',
  'Ed25519',
];

/** Give exactly one of `secret`, `publicKeyFile` and `jwks`. A token must have `iss`, `aud`, `sub` and `exp`. */
export interface JwtOptions {
  /** Shared with the issuer, and as long as the algorithm's hash. Never the secret that the helper knows. All of a list are accepted. */
  secret?: string | readonly string[];
  /** The issuer's PEM certificate, or its PEM public keys, which are all accepted. */
  publicKeyFile?: string;
  /** The issuer's key set: an https: URL, or a JSON file. A key that is new at the URL may be refused for 30 seconds. */
  jwks?: string;
  issuer: string;
  audience: string;
  /** The only algorithms to accept, such as `['RS256']`. With `secret` it may be left out, for HS256. */
  algorithms?: readonly string[];
}

function sharedKey(secret: string, algorithms: string[]): JWTVerifyGetKey {
  const key = utf8(secret);
  const least = Math.max(...algorithms.map((algorithm) => Number(algorithm.slice(2)) / 8)); // RFC 7518, section 3.2.
  if (key.length < least) throw new RangeError(`the JWT secret must be at least ${least} bytes long`);
  return () => key;
}

/** jose checks the size only when it verifies, so a short key would start a server that refuses every token. */
function checkRsaSize(file: string, key: KeyObject): void {
  const bits = key.asymmetricKeyDetails?.modulusLength ?? MIN_RSA_BITS;
  if (bits < MIN_RSA_BITS) {
    throw new RangeError(`${file} holds an RSA key of ${bits} bits, and JWTs need at least ${MIN_RSA_BITS}`);
  }
}

async function publicKey(file: string, pem: string, algorithms: string[]): Promise<JWTVerifyGetKey> {
  let key: KeyObject;
  try {
    key = createPublicKey(pem);
    const spki = key.export({ type: 'spki', format: 'pem' }).toString();
    await Promise.all(algorithms.map((algorithm) => importSPKI(spki, algorithm)));
  } catch (cause) {
    throw new TypeError(`${file} is not a PEM public key for ${algorithms.join(' and ')}`, { cause });
  }
  checkRsaSize(file, key);
  return () => key;
}

async function publicKeys(file: string, algorithms: string[]): Promise<JWTVerifyGetKey[]> {
  const text = await readText(file);
  if (text.includes('PRIVATE KEY')) throw new TypeError(`${file} holds a private key; give its public key`);
  // Only the first certificate counts: those after it in a chain are its authorities', who must not sign tokens.
  const pems = text.match(/-----BEGIN (RSA )?PUBLIC KEY-----[^-]+-----END [A-Z ]+-----/g) ?? [text];
  return Promise.all(pems.map((pem) => publicKey(file, pem, algorithms)));
}

async function keySetInFile(file: string, algorithms: string[]): Promise<JWTVerifyGetKey> {
  const text = await readText(file);
  let keySet: ReturnType<typeof createLocalJWKSet>;
  let rsaKeys: KeyObject[];
  try {
    keySet = createLocalJWKSet(JSON.parse(text));
    const signingKeys = keySet.jwks().keys.filter(({ kty, use }) => kty === 'RSA' && use !== 'enc');
    rsaKeys = signingKeys.map(({ kty, n, e }) => createPublicKey({ key: { kty, n, e }, format: 'jwk' }));
  } catch {
    throw new TypeError(`${file} is not a JSON Web Key Set`);
  }
  if (algorithms.some((algorithm) => /^[RP]S/.test(algorithm))) for (const key of rsaKeys) checkRsaSize(file, key);
  return keySet;
}

function keySetAt(url: URL): JWTVerifyGetKey {
  if (url.protocol !== 'https:' && !isLoopback(url.hostname))
    throw new RangeError('a JWKS off loopback needs an https: URL');
  const keySet = createRemoteJWKSet(url, { timeoutDuration: JWKS_TIMEOUT_MS, cooldownDuration: JWKS_COOLDOWN_MS });
  return (header, token) =>
    keySet(header, token).catch((error) => {
      if (error instanceof errors.JWKSNoMatchingKey || error instanceof errors.JWKSMultipleMatchingKeys) throw error;
      throw new Outage(`the JWKS cannot be fetched (${error.cause?.code ?? error.code ?? error.name})`);
    });
}

async function keysOf(
  { secret, publicKeyFile, jwks = '' }: JwtOptions,
  algorithms: string[],
): Promise<JWTVerifyGetKey[]> {
  if (secret !== undefined) return listOf('the JWT secret', secret).map((each) => sharedKey(each, algorithms));
  if (publicKeyFile !== undefined) return publicKeys(publicKeyFile, algorithms);
  return [/^https?:\/\//i.test(jwks) ? keySetAt(new URL(jwks)) : await keySetInFile(jwks, algorithms)];
}

/** During a rotation several keys are good, and a token need not say which signed it. */
async function verifyWithAny(
  token: string,
  keys: JWTVerifyGetKey[],
  rules: JWTVerifyOptions,
): Promise<JWTVerifyResult> {
  const untried = [...keys];
  for (;;) {
    try {
      return await jwtVerify(token, untried.shift() as JWTVerifyGetKey, rules);
    } catch (error) {
      if (error instanceof errors.JWKSMultipleMatchingKeys) for await (const key of error) untried.push(() => key);
      else if (!(error instanceof errors.JWSSignatureVerificationFailed)) throw error;
      if (untried.length === 0) throw error;
    }
  }
}

/** The reason is logged, so it uses fixed words. jose's own message could quote the token. */
function refusalOf(error: unknown): OtError {
  let why = 'the token is not valid';
  if (error instanceof errors.JWTExpired) why = 'the token has expired';
  if (error instanceof errors.JWTClaimValidationFailed) why = `the token's "${error.claim}" is missing or not accepted`;
  return new OtError('UNAUTHORIZED', why);
}

/** Returns a function that gives a token's subject, or throws why the token is refused. */
export async function verifierOf(options: JwtOptions): Promise<(token: string | undefined) => Promise<string>> {
  checkOptions('jwt', options, 'secret publicKeyFile jwks issuer audience algorithms');
  const { secret, publicKeyFile, jwks, issuer, audience } = options;
  const sources = [secret, publicKeyFile, jwks].filter((source) => source !== undefined);
  if (sources.length !== 1 || (secret === undefined && typeof sources[0] !== 'string')) {
    throw new TypeError('JWTs need exactly one of a secret, a public key file and a JWKS');
  }
  if (![issuer, audience].every((claim) => typeof claim === 'string' && claim !== '')) {
    throw new TypeError('JWTs need an issuer and an audience');
  }
  const shared = secret !== undefined;
  const algorithms = [...(options.algorithms ?? (shared ? ['HS256'] : []))];
  if (algorithms.length === 0) throw new TypeError('JWTs need the algorithms to accept, such as RS256');
  for (const algorithm of algorithms) {
    checkOneOf('a JWT algorithm for this kind of key', algorithm, shared ? SHARED_ALGORITHMS : PUBLIC_ALGORITHMS);
  }
  const keys = await keysOf(options, algorithms);
  const rules = { issuer, audience, algorithms, requiredClaims: ['exp'], clockTolerance: CLOCK_TOLERANCE_SECONDS };

  return async (token) => {
    if (token === undefined) throw new OtError('UNAUTHORIZED', 'a token is required');
    const { payload } = await verifyWithAny(token, keys, rules).catch((error) => {
      throw error instanceof Outage ? error : refusalOf(error);
    });
    if (typeof payload.sub !== 'string' || payload.sub === '') {
      throw new OtError('UNAUTHORIZED', 'the token has no subject');
    }
    return payload.sub;
  };
}
