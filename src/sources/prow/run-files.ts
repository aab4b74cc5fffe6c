import type { Bucket, BucketObject } from './bucket.js';

/** The files of a run that can tell something. Names are relative to its folder. */
export type RunFiles = Record<'metadata' | 'logs' | 'junit' | 'stepLogs' | 'reports', BucketObject[]>;

/** The first that matches decides. */
const KINDS: [keyof RunFiles, RegExp][] = [
  ['metadata', /^(?:prowjob|started|finished|clone-records)\.json$/],
  ['logs', /^(?:[^/]+-)?build-log\.txt(?:\.gz)?$/],
  ['junit', /^artifacts\/(?:(?=.*junit).*|(?:.*\/)?(?:test|TEST-[^/]*))\.xml(?:\.gz)?$/],
  // OpenShift's artifacts/<test>/<step>/.
  ['stepLogs', /^artifacts\/(?:[^/]+\/){1,2}build-log\.txt(?:\.gz)?$/],
  // Ginkgo's JSON report has no fixed name. These are its default and the ones in common use.
  ['reports', /^artifacts\/(?:[^/]+\/){0,4}(?:ginkgo[^/]*|(?:[^/]*[-_])?(?:report|e2e|integration))\.json(?:\.gz)?$/],
];

/** Matches all that `KINDS` does, and few exported cluster logs. */
const WORTH_LISTING = '**{.xml,.json,build-log.txt,.xml.gz,.json.gz,build-log.txt.gz}';
const FULL_PAGE = 1000;

/** Most runs fit one page. Where artifacts fill it, GCS is asked to filter the rest. */
async function* listFolder(bucket: Bucket, prefix: string): AsyncGenerator<BucketObject[]> {
  for await (const { objects, more } of bucket.list({ prefix })) {
    yield objects;
    const last = objects.at(-1)?.name;
    if (!more || !last || objects.length < FULL_PAGE) continue;
    for await (const page of bucket.list({ prefix, startOffset: last, matchGlob: WORTH_LISTING })) {
      yield page.objects.filter(({ name }) => name !== last);
    }
    return;
  }
}

/** Null if the folder holds nothing at all. */
export async function listRunFiles(bucket: Bucket, path: string): Promise<RunFiles | null> {
  const files: RunFiles = { metadata: [], logs: [], junit: [], stepLogs: [], reports: [] };
  let isEmpty = true;
  for await (const objects of listFolder(bucket, `${path}/`)) {
    for (const object of objects) {
      isEmpty = false;
      const name = object.name.slice(path.length + 1);
      const [kind] = KINDS.find(([, pattern]) => pattern.test(name)) ?? [];
      if (kind) files[kind].push({ name, size: object.size });
    }
  }
  return isEmpty ? null : files;
}
