import { StringDecoder } from 'node:string_decoder';
import { FileReader, PIECE } from './file-reader.js';
import { gunzipped } from './gunzip.js';
import { MAX_FILE_BYTES, Refusal } from './limits.js';
import type { FileResults } from './test-result.js';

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
      for (let at = 0; at < buffer.length; at += PIECE) {
        const text = decoder.write(buffer.subarray(at, at + PIECE));
        if (reader.needsReportReaders(text)) reader.reportReaders = await import('./report-readers.js');
        reader.write(text);
      }
    }
    reader.write(decoder.end());
  } catch (error) {
    reader.refuse(error);
  }
  return reader.end();
}
