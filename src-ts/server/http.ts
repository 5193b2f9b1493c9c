// Refusals on the HTTP routes between the two servers. The body of one is an `error` message.
import type { ServerResponse } from 'node:http';
import { codecOf } from '../rpc/codec.js';
import { errorFrame, errorMessage, errorOf, LINK_MESSAGES, type ServerRole } from '../rpc/messages.js';
import { OtError, type OtErrorCode } from '../util/errors.js';

const MAX_REFUSAL_BYTES = 4096;
const STATUS: Partial<Record<OtErrorCode, number>> = {
  UNAUTHORIZED: 401,
  NOT_FOUND: 404,
  LIMIT: 413,
  VERSION: 426,
  BUSY: 429,
};

export function refuse(response: ServerResponse, error: unknown, role: ServerRole): void {
  response
    .writeHead(STATUS[errorMessage(error, role).code] ?? 400, { connection: 'close' })
    .end(errorFrame(error, role));
}

export async function refusalOf(
  status: number | undefined,
  response: AsyncIterable<Buffer>,
  from: ServerRole,
): Promise<OtError> {
  try {
    let body = Buffer.alloc(0);
    for await (const chunk of response) {
      body = Buffer.concat([body, chunk]);
      if (body.length > MAX_REFUSAL_BYTES) break;
    }
    const { message } = codecOf(LINK_MESSAGES).decode(body, from);
    if (message.type === 'error') return errorOf(message, from);
  } catch {
    // A proxy made the refusal, so the status is all there is to report.
  }
  return new OtError('UNREACHABLE', `the ${from}'s address answered with HTTP status ${status}`, from);
}
