import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { GZIP_RATIO_APPLIES_FROM, MAX_GZIP_RATIO, Refusal } from './limits.js';

const GZIP_MAGIC = [0x1f, 0x8b];
const INFLATED_CHUNK = 256 * 1024;

/**
 * The bytes, inflated if they are gzip. Damaged data ends them early and calls `onDamage`;
 * an error of the source itself is thrown.
 */
export async function* gunzipped(source: AsyncIterable<Uint8Array>, onDamage: () => void): AsyncGenerator<Uint8Array> {
  const chunks = source[Symbol.asyncIterator]();
  try {
    let opening: Uint8Array = new Uint8Array();
    while (opening.length < GZIP_MAGIC.length) {
      const next = await chunks.next();
      if (next.done) break;
      opening = opening.length === 0 ? next.value : Buffer.concat([opening, next.value]);
    }
    const bytes = resume(opening, chunks);
    yield* GZIP_MAGIC.every((byte, index) => opening[index] === byte) ? inflate(bytes, onDamage) : bytes;
  } finally {
    await chunks.return?.();
  }
}

async function* resume(opening: Uint8Array, rest: AsyncIterator<Uint8Array>): AsyncGenerator<Uint8Array> {
  yield opening;
  for (let next = await rest.next(); !next.done; next = await rest.next()) yield next.value;
}

async function* inflate(bytes: AsyncIterable<Uint8Array>, onDamage: () => void): AsyncGenerator<Uint8Array> {
  const gunzip = createGunzip({ chunkSize: INFLATED_CHUNK });
  let sourceFailure: { error: unknown } | undefined;
  // The source may inflate too, so its errors cannot be told from ours by their code.
  async function* watched(): AsyncGenerator<Uint8Array> {
    try {
      yield* bytes;
    } catch (error) {
      sourceFailure = { error };
    }
  }
  let inflated = 0;
  try {
    for await (const chunk of pipeline(Readable.from(watched(), { objectMode: false }), gunzip, () => {})) {
      inflated += chunk.length;
      if (inflated > GZIP_RATIO_APPLIES_FROM && inflated > MAX_GZIP_RATIO * gunzip.bytesWritten) {
        throw new Refusal(`it inflates to more than ${MAX_GZIP_RATIO} times its size, like a gzip bomb`);
      }
      yield chunk;
    }
  } catch (error) {
    if (error instanceof Refusal) throw error;
    onDamage();
  }
  if (sourceFailure) throw sourceFailure.error;
}
