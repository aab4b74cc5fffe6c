import { StringDecoder } from 'node:string_decoder';
import type { Extraction } from '../model/results.js';
import { FileReader } from './file-reader.js';
import { gunzipped } from './gunzip.js';
import { MAX_FILE_BYTES, Refusal } from './limits.js';
import { mergeResults } from './merge.js';
import type { FileResults } from './test-result.js';

export { explainFailedRun, mergeResults } from './merge.js';
export type { FileResults } from './test-result.js';

/** Text is read in pieces small enough to die young on the heap. */
const PIECE = 32 * 1024;
const UNNAMED = 'The input';

/**
 * Reads a log, JUnit file or Ginkgo report, gzipped or not, told apart by content.
 * Bad content gives warnings; an error thrown by `bytes` propagates.
 */
export async function extractFile(name: string, bytes: AsyncIterable<Uint8Array>): Promise<FileResults> {
  const reader = new FileReader(name);
  const decoder = new StringDecoder();
  let size = 0;
  try {
    for await (const chunk of gunzipped(bytes, () => reader.warnOfLoss('is gzip data that is cut off or damaged'))) {
      size += chunk.length;
      if (size > MAX_FILE_BYTES) throw new Refusal(`it is larger than ${MAX_FILE_BYTES / 2 ** 30} GiB`);
      const buffer = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
      for (let at = 0; at < buffer.length; at += PIECE) reader.write(decoder.write(buffer.subarray(at, at + PIECE)));
    }
    reader.write(decoder.end());
  } catch (error) {
    reader.refuse(error);
  }
  return reader.end();
}

/** The results in one input of any supported format. */
export async function extract(input: string | Uint8Array | AsyncIterable<Uint8Array>): Promise<Extraction> {
  if (typeof input === 'string') return extractText(input);
  async function* asChunks(bytes: Uint8Array): AsyncGenerator<Uint8Array> {
    yield bytes;
  }
  return mergeResults([await extractFile(UNNAMED, input instanceof Uint8Array ? asChunks(input) : input)]);
}

/** The results in text that is already in memory, such as a paste. */
export function extractText(text: string): Extraction {
  const reader = new FileReader(UNNAMED);
  try {
    for (let at = 0; at < text.length; at += PIECE) reader.write(text.slice(at, at + PIECE));
  } catch (error) {
    reader.refuse(error);
  }
  return mergeResults([reader.end()]);
}
