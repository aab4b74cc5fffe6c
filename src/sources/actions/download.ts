import { describeError } from '../../model/errors.js';
import { TransientError } from '../../model/source.js';
import { STALL_MS, withDeadline, within } from '../deadline.js';

export type Download = { status: number; headers: Headers; bytes: AsyncIterable<Uint8Array>; cancel: () => void };

/** A fault of the network or of GitHub's storage, which may well be gone at the next attempt. */
export class DownloadError extends TransientError {
  override name = 'DownloadError';
}

/** Fetches a signed URL, with no credentials. A download that is cut, stalls or drips throws. The URL is a secret. */
export async function download(url: URL, headers: Record<string, string> = {}): Promise<Download> {
  const controller = new AbortController();
  const cancel = (): void => controller.abort();
  function fail(error: unknown): never {
    cancel();
    throw new DownloadError(`cannot read from ${url.host}: ${describeError(error)}`);
  }
  const response = await within(STALL_MS, fetch(url, { headers, signal: controller.signal })).catch(fail);
  async function* bytes(): AsyncGenerator<Uint8Array> {
    try {
      if (response.body) yield* withDeadline(response.body);
    } catch (error) {
      fail(error);
    } finally {
      cancel();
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
