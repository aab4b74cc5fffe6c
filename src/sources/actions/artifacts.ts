import { extractFile, type FileResults } from '../../extract/index.js';
import type { ActionsApi } from './api.js';
import { filesIn, Unreadable } from './archive.js';
import { possibleUploaders } from './jobs.js';
import type { Artifact, Job } from './shapes.js';

/** Each costs a request of the rate limit. */
export const MAX_ARTIFACTS = 10;
const MAX_REPORTS = 500;
/** Of all a job's reports, unzipped. */
const MAX_REPORT_BYTES = 256 * 2 ** 20;
const NAMED_FOR_REPORTS = /junit|xunit|surefire|report|result|\.xml/i;
const NAMED_FOR_A_BUILD =
  /(?<![a-z])(?:bins?|binary|binaries|dist|images?|wheels?|packages?|bundle|release|coverage|exe|jar|tar|dockerbuild)(?![a-z])/i;
const NAMED_FOR_TESTS = /test|e2e|logs?\b|artifacts|output/i;
/** Reports zip to less than this, and few programs do. */
const SMALL_BYTES = 256 * 1024;
/** No convention names JUnit files here, so every XML file is tried. Ginkgo's JSON report goes by its usual names. */
const REPORT = /(?:\.xml|(?:^|\/)(?:ginkgo[^/]*|(?:[^/]*[-_])?(?:report|e2e|integration))\.json)(?:\.gz)?$/i;

/** `unread` says, for each gap, what was left out and why. */
export type Reports = { files: FileResults[]; unread: string[] };

/** A job's own artifacts: those whose ids its log tells, or else those that no other job can have uploaded. */
export function artifactsOfJob(
  job: Job,
  jobs: Job[],
  artifacts: Artifact[],
  loggedIds: ReadonlySet<number>,
): { own: Artifact[]; doubtful: Artifact[]; gone: number } {
  if (loggedIds.size > 0) {
    const own = artifacts.filter(({ id }) => loggedIds.has(id));
    return { own, doubtful: [], gone: loggedIds.size - own.length };
  }
  const own: Artifact[] = [];
  const doubtful: Artifact[] = [];
  for (const artifact of artifacts) {
    const uploaders = possibleUploaders(artifact, jobs);
    if (uploaders.some(({ id }) => id === job.id)) (uploaders.length === 1 ? own : doubtful).push(artifact);
  }
  return { own, doubtful, gone: 0 };
}

/** 3 if it surely holds reports, down to 0 if it is something that the job built. */
function promiseOf({ name, size }: Artifact): number {
  if (NAMED_FOR_REPORTS.test(name)) return 3;
  if (NAMED_FOR_A_BUILD.test(name)) return 0;
  return NAMED_FOR_TESTS.test(name) ? 2 : Number(size <= SMALL_BYTES);
}

/** Whether it is worth a request when its job has passed. */
export const mayHoldReports = (artifact: Artifact): boolean => promiseOf(artifact) > 0;

/** The JUnit files and Ginkgo reports in a job's artifacts. */
export async function readReports(api: ActionsApi, artifacts: Artifact[]): Promise<Reports> {
  const reports: Reports = { files: [], unread: [] };
  const chosen = artifacts.toSorted((a, b) => promiseOf(b) - promiseOf(a) || a.id - b.id).slice(0, MAX_ARTIFACTS);
  if (chosen.length < artifacts.length)
    reports.unread.push(`read only ${chosen.length} of ${artifacts.length} artifacts`);
  const left = { files: MAX_REPORTS, bytes: MAX_REPORT_BYTES };
  for (const artifact of chosen) {
    let tooMany = 0;
    try {
      for await (const { name, size, open } of filesIn(api, artifact)) {
        if (!REPORT.test(name)) continue;
        if (left.files === 0 || size > left.bytes) {
          tooMany++;
          continue;
        }
        left.files--;
        left.bytes -= size;
        const results = await extractFile(name, open());
        // Coverage and the like are XML too.
        if (results.format !== 'log' && (results.hasTestOutput || /junit/i.test(name))) reports.files.push(results);
      }
      if (tooMany > 0) {
        throw new Unreadable(
          `holds reports past the limit of ${MAX_REPORTS} files or ${MAX_REPORT_BYTES / 2 ** 20} MiB`,
        );
      }
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      reports.unread.push(`the artifact ${artifact.name} ${error.message}`);
    }
  }
  return reports;
}
