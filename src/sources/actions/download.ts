import { describeError } from '../../model/errors.js';
import { SECOND } from '../../model/time.js';

const STALL_MS = 15 * SECOND;

export type Download = { status: number; headers: Headers; bytes: AsyncIterable<Uint8Array>; cancel: () => void };

/** A fault of the network or of GitHub's storage, which may well be gone at the next attempt. */
export class DownloadError extends Error {
  override name = 'DownloadError';
}

/** Fetches a signed URL, with no credentials. A download that is cut or stalls throws. The URL is a secret. */
export async function download(url: URL, headers: Record<string, string> = {}): Promise<Download> {
  const controller = new AbortController();
  // The clock runs only while we wait for the server, so a slow reader is no stall.
  async function unlessStalled<Result>(waiting: Promise<Result>): Promise<Result> {
    const timer = setTimeout(() => controller.abort(new Error(`nothing arrived for ${STALL_MS / SECOND} s`)), STALL_MS);
    try {
      return await waiting;
    } catch (error) {
      throw new DownloadError(`cannot read from ${url.host}: ${describeError(error)}`);
    } finally {
      clearTimeout(timer);
    }
  }
  const response = await unlessStalled(fetch(url, { headers, signal: controller.signal }));
  const cancel = (): void => controller.abort();
  async function* bytes(): AsyncGenerator<Uint8Array> {
    const reader = response.body?.getReader();
    try {
      while (reader) {
        const { done, value } = await unlessStalled(reader.read());
        if (done) return;
        yield value;
      }
    } finally {
      reader?.cancel().catch(() => {});
    }
  }
  return { status: response.status, headers: response.headers, bytes: bytes(), cancel };
}

/** Null if the storage no longer has it. */
export function found(answer: Download): Download | null {
  if (answer.status < 300) return answer;
  answer.cancel();
  if (answer.status === 404 || answer.status === 410) return null;
  throw new DownloadError(`GitHub's storage answered ${answer.status}`);
}
