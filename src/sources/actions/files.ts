import type { RunAddress } from '../../model/run.js';
import type { ActionsApi } from './api.js';
import { type ArchivedFile, filesIn, Unreadable } from './archive.js';
import { MAX_ARTIFACTS } from './artifacts.js';
import { LOG_NAME, openLog, readLog } from './log.js';
import { type JobInRun, ownArtifacts } from './read-job.js';

/** Each holds a part of its zip in memory. */
const MAX_OPEN_ARTIFACTS = MAX_ARTIFACTS / 2;

async function listFiles(api: ActionsApi, where: JobInRun): Promise<ArchivedFile[]> {
  const answer = await readLog(api, where.job.id);
  const log = typeof answer === 'string' ? null : answer;
  async function* open(): AsyncGenerator<Uint8Array> {
    const bytes = await openLog(api, where.job.id);
    if (typeof bytes !== 'string') yield* bytes;
  }
  const files: ArchivedFile[] = log ? [{ name: LOG_NAME, size: log.size, open }] : [];
  for (const artifact of (await ownArtifacts(api, where, log)).own.slice(0, MAX_OPEN_ARTIFACTS)) {
    try {
      for await (const file of filesIn(api, artifact)) files.push({ ...file, name: `artifacts/${file.name}` });
    } catch (error) {
      // The run's own warnings say so already.
      if (!(error instanceof Unreadable)) throw error;
    }
  }
  return files;
}

/** A job's log and what its artifacts hold. The last answer is kept, so that opening a file in a zip costs no request. */
export function jobFiles(
  api: ActionsApi,
  find: (address: RunAddress) => Promise<JobInRun | null>,
): (address: RunAddress) => Promise<ArchivedFile[]> {
  let last: { path: string; files: ArchivedFile[] } | undefined;
  return async (address) => {
    if (last?.path === address.path) return last.files;
    const where = await find(address);
    const files = where ? await listFiles(api, where) : [];
    last = { path: address.path, files };
    return files;
  };
}
