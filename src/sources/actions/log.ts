import { extractFile, type FileResults } from '../../extract/index.js';
import type { ActionsApi } from './api.js';
import { download, found } from './download.js';

export const LOG_NAME = 'job.log';

/** What actions/checkout and actions/upload-artifact print, which the API does not tell, and the runner's last words. */
const MARK =
  /HEAD is now at [0-9a-f]+ Merge ([0-9a-f]{40}) into ([0-9a-f]{40})|Artifact ID is (\d{1,15})\D|Cleaning up orphan processes/g;
const LONGEST_MARK = 160;
/** GitHub's limit for a job. */
const MAX_ARTIFACTS = 500;

export type LogMarks = {
  merge: { head: string; base: string } | null;
  artifactIds: Set<number>;
  hasEnd: boolean;
  size: number;
};
export type JobLog = LogMarks & { results: FileResults };

/** Passes the bytes on, and fills `marks` on the way. */
export async function* noting(marks: LogMarks, bytes: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let tail = '';
  for await (const chunk of bytes) {
    const text = tail + Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length).toString('latin1');
    for (const [, head, base, artifactId] of text.matchAll(MARK)) {
      // The first checkout comes before any of the PR's own code can print.
      if (head && base) marks.merge ??= { head, base };
      else if (!artifactId) marks.hasEnd = true;
      else if (marks.artifactIds.size < MAX_ARTIFACTS) marks.artifactIds.add(Number(artifactId));
    }
    marks.size += chunk.length;
    tail = text.slice(-LONGEST_MARK);
    yield chunk;
  }
}

export async function openLog(
  api: ActionsApi,
  jobId: number,
): Promise<AsyncIterable<Uint8Array> | 'expired' | 'missing'> {
  const url = await api.locate('log', jobId);
  return typeof url === 'string' ? url : (found(await download(url))?.bytes ?? 'missing');
}

export async function readLog(api: ActionsApi, jobId: number): Promise<JobLog | 'expired' | 'missing'> {
  const bytes = await openLog(api, jobId);
  if (typeof bytes === 'string') return bytes;
  const marks: LogMarks = { merge: null, artifactIds: new Set(), hasEnd: false, size: 0 };
  const results = await extractFile(LOG_NAME, noting(marks, bytes));
  return { ...marks, results };
}
