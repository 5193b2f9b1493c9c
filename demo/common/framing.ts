export type Direction = 'sent' | 'received';

/** What a message takes on a browser's socket. RFC 6455, section 5.2, puts a header before it, with a mask if it is sent. */
export function socketBytesOf(length: number, direction: Direction): number {
  const header = length < 126 ? 2 : length < 2 ** 16 ? 4 : 10;
  return header + (direction === 'sent' ? 4 : 0) + length;
}
