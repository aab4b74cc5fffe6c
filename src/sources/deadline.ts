import pTimeout from 'p-timeout';
import { TransientError } from '../model/source.js';
import { MINUTE, SECOND } from '../model/time.js';

export const STALL_MS = 15 * SECOND;
const SLOWEST_BYTES_A_MS = 4;
const LONGEST_DOWNLOAD = 10 * MINUTE;

/** Silence, or a drip. Each costs a whole deadline, so it gets fewer tries. */
export class TooSlowError extends TransientError {}

function giveUp(): never {
  throw new TooSlowError('it stalled, or came too slowly');
}

export const within = <Result>(milliseconds: number, waiting: Promise<Result>): Promise<Result> =>
  pTimeout(waiting, { milliseconds, fallback: giveUp });

/**
 * Waiting spends a download's patience, and each byte earns some back, so a drip ends like silence does.
 * The clock runs only while we wait for the server: a slow reader is no stall.
 */
export async function* withDeadline(bytes: AsyncIterable<Uint8Array>, stallMs = STALL_MS): AsyncGenerator<Uint8Array> {
  const chunks = bytes[Symbol.asyncIterator]();
  for (let patience = stallMs, left = LONGEST_DOWNLOAD; ; ) {
    const began = performance.now();
    const { done, value } = await within(Math.min(patience, left), chunks.next());
    if (done) return;
    const waited = performance.now() - began;
    patience = Math.min(patience - waited + value.length / SLOWEST_BYTES_A_MS, stallMs);
    left -= waited;
    if (patience <= 0 || left <= 0) throw new TooSlowError('it came too slowly');
    yield value;
  }
}
