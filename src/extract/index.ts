import type { Extraction } from '../model/results.js';
import { extractFile } from './file.js';
import { FileReader, PIECE } from './file-reader.js';
import { mergeResults } from './merge.js';
import * as reportReaders from './report-readers.js';

export { extractFile } from './file.js';
export { explainFailedRun, mergeResults } from './merge.js';
export type { FileResults } from './test-result.js';

const UNNAMED = 'The input';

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
  const reader = new FileReader(UNNAMED, reportReaders);
  try {
    for (let at = 0; at < text.length; at += PIECE) reader.write(text.slice(at, at + PIECE));
  } catch (error) {
    reader.refuse(error);
  }
  return mergeResults([reader.end()]);
}
