import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { escapeUTF8 as escapeXml } from 'entities';
import { HOUR, MINUTE } from '../../src/model/time.js';
import { firstBuildAt } from '../../src/sources/prow/layout.js';

export type BucketObjects = [name: string, content: string | Uint8Array][];

/** A Ginkgo spec that failed: its name, or more. */
export type SpecFailure = string | { name: string; message?: string; location?: string };

export type RunDescription = {
  /** Default: `pull-widget-e2e` with `pr` or `batch`, else `periodic-widget-e2e` (`post-widget-e2e` for a postsubmit). */
  job?: string;
  /** Default: a snowflake id of `startedAt`. */
  build?: string;
  type?: 'presubmit' | 'batch' | 'postsubmit' | 'periodic';
  pr?: number;
  /** The PR's head: a commit, or any word, which `commit` turns into one. Default: one head for each PR. */
  head?: string;
  /** Of the PR. By default Prow names none, so each PR counts as an author of its own. */
  author?: string;
  batch?: number[];
  /** Like `head`. */
  base?: string;
  branch?: string;
  repo?: string;
  bucket?: string;
  /** Default: a day ago, and a second later for each run built, so that runs are in the order described. */
  startedAt?: number;
  minutes?: number;
  /** Default: `failure` with `failed`, else `success`. `running` leaves only the files of a run's start. */
  result?: 'success' | 'failure' | 'error' | 'aborted' | 'conflict' | 'running';
  description?: string;
  suite?: string;
  passed?: string[];
  failed?: SpecFailure[];
  /** Failed, and passed on a retry. */
  flaked?: SpecFailure[];
  skipped?: string[];
  /** In place of the generated log. With no specs described, there is no JUnit file. */
  log?: string | Uint8Array;
  /** Added to the run's folder. Null removes a file, such as `artifacts/junit.xml` or `prowjob.json`. */
  files?: Record<string, string | Uint8Array | null>;
  /** In place of the folder of Prow's `explicit` path strategy, without job and id. */
  parent?: string;
};

export type ProwRun = ReturnType<typeof prowRun>;

const PROW = 'https://prow.example.test';
const CHECKOUT = '/home/prow/go/src/github.com/example-org/widget';
const DESCRIPTIONS = {
  success: 'Job succeeded.',
  failure: 'Job failed.',
  error: 'Pod scheduling timeout.',
  aborted: 'Aborted by trigger plugin.',
  pending: 'Job triggered.',
};
const CONFLICT =
  'CONFLICT (content): Merge conflict in pkg/queue.go\nAutomatic merge failed; fix conflicts and then commit the result.\n';

const sha1 = (text: string) => createHash('sha1').update(text).digest('hex');
export const commit = (word: string) => (/^[0-9a-f]{40}$/.test(word) ? word : sha1(word));

const firstStart = Math.floor(Date.now() / HOUR) * HOUR - 24 * HOUR;
let built = 0;

/** Files share a worker, and a run's default time and build must not depend on which files came before. */
export function forgetBuiltRuns() {
  built = 0;
}

function spell(failure: SpecFailure) {
  const { name, message, location } =
    typeof failure === 'string' ? ({ name: failure } as Exclude<SpecFailure, string>) : failure;
  const line = 20 + (Number.parseInt(sha1(name).slice(0, 4), 16) % 900);
  return {
    name,
    message: message ?? 'Timed out after 45.000s.\nExpected\n    <bool>: false\nto be true',
    location: `${CHECKOUT}/${location ?? `test/e2e/widget_test.go:${line}`}`,
  };
}

function ginkgoOutput({ suite = 'Widget Suite', passed = [], skipped = [], ...run }: RunDescription) {
  const failed = (run.failed ?? []).map(spell);
  const flaked = (run.flaked ?? []).map(spell);
  const verdict = ({ message, location }: ReturnType<typeof spell>) =>
    `[FAILED] ${message}\nIn [It] at: ${location} @ 01/02/26 03:04:05.678\n`;
  const testCase = (name: string, status: string, body = '') =>
    `<testcase name="[It] ${escapeXml(name)}" classname="${escapeXml(suite)}" status="${status}" time="1.5">${body}</testcase>`;
  const retry = (spec: ReturnType<typeof spell>) =>
    `&gt; Enter [It] ${escapeXml(`${spec.name} - ${spec.location} @ 01/02/26 03:04:04.178\n${verdict(spec)}`)}\nAttempt #1 Failed.  Retrying ↺ @ 01/02/26 03:04:05.679\n`;
  const cases = [
    ...passed.map((name) => testCase(name, 'passed')),
    ...flaked.map((spec) => testCase(spec.name, 'passed', `<system-err>${retry(spec)}</system-err>`)),
    ...failed.map((spec) =>
      testCase(spec.name, 'failed', `<failure message="" type="failed">${escapeXml(verdict(spec))}</failure>`),
    ),
    ...skipped.map((name) => testCase(name, 'skipped', '<skipped message="skipped"></skipped>')),
  ];
  const rule = '-'.repeat(30);
  const ran = cases.length - skipped.length;
  const log = [
    `Running Suite: ${suite} - ${CHECKOUT}/test/e2e`,
    `Will run ${ran} of ${cases.length} specs`,
    '•'.repeat(passed.length),
    ...flaked.map(
      (spec) =>
        `${rule}\n↺ [FLAKEY TEST - TOOK 2 ATTEMPTS TO PASS] [1.500 seconds]\n${spec.name}\n${spec.location}\n${rule}`,
    ),
    ...failed.map(
      (spec) =>
        `${rule}\n• [FAILED] [1.500 seconds]\n[It] ${spec.name}\n${spec.location}\n\n${verdict(spec).replace(/^(?=.)/gm, '  ')}${rule}`,
    ),
    ...(failed.length > 0 ? [`\nSummarizing ${failed.length} Failure${failed.length > 1 ? 's' : ''}:`] : []),
    ...failed.map((spec) => `  [FAIL] [It] ${spec.name}\n  ${spec.location}`),
    `\nRan ${ran} of ${cases.length} Specs in 61.500 seconds`,
    `${failed.length > 0 ? 'FAIL!' : 'SUCCESS!'} -- ${ran - failed.length} Passed | ${failed.length} Failed | ${flaked.length > 0 ? `${flaked.length} Flaked | ` : ''}0 Pending | ${skipped.length} Skipped\n`,
  ];
  const junit = `<?xml version="1.0" encoding="UTF-8"?>
<testsuites><testsuite name="${escapeXml(suite)}" package="${CHECKOUT}/test/e2e" tests="${cases.length}" failures="${failed.length}">
${cases.join('\n')}
</testsuite></testsuites>\n`;
  return cases.length > 0 ? { log: log.join('\n'), junit } : { log: '+ make verify\n', junit: null };
}

/** A run as Prow would leave it in the bucket, and as it would announce it. */
export function prowRun(run: RunDescription = {}) {
  const { repo = 'example-org/widget', bucket = 'example-ci-logs', branch = 'main', minutes = 20 } = run;
  const type = run.type ?? (run.batch ? 'batch' : run.pr ? 'presubmit' : 'periodic');
  const job =
    run.job ?? `${{ presubmit: 'pull', batch: 'pull', postsubmit: 'post', periodic: 'periodic' }[type]}-widget-e2e`;
  built++;
  const startedAt = run.startedAt ?? firstStart + built * 1000;
  const finishedAt = startedAt + minutes * MINUTE;
  const build = run.build ?? String(BigInt(firstBuildAt(startedAt)) + BigInt(built));
  const result = run.result ?? (run.failed?.length ? 'failure' : 'success');
  const state = result === 'running' ? 'pending' : result === 'conflict' ? 'failure' : result;
  const description = run.description ?? DESCRIPTIONS[state];

  const [org, name] = repo.split('/');
  const base = commit(run.base ?? 'base');
  const pulls = (run.batch ?? (run.pr ? [run.pr] : [])).map((number) => ({
    number,
    sha: commit(run.head ?? `head of ${number}`),
    author: run.author,
  }));
  const refs = { org, repo: name, base_ref: branch, ...(type !== 'periodic' && { base_sha: base, pulls }) };
  const parent =
    run.parent ??
    (type === 'presubmit' ? `pr-logs/pull/${org}_${name}/${run.pr}` : type === 'batch' ? 'pr-logs/pull/batch' : 'logs');
  const path = `${parent}/${job}/${build}`;
  const url = `${PROW}/view/gs/${bucket}/${path}`;
  const revision = pulls[0]?.sha ?? (type === 'periodic' ? branch : base);
  const iso = (time: number) => new Date(time).toISOString();
  const output = ginkgoOutput(run);

  const files: Record<string, string | Uint8Array | null> = {
    'prowjob.json': JSON.stringify({
      kind: 'ProwJob',
      spec: { type, job, ...(type === 'periodic' ? { extra_refs: [refs] } : { refs, rerun_command: `/test ${job}` }) },
      status: {
        state,
        description,
        url,
        build_id: build,
        startTime: iso(startedAt),
        ...(state !== 'pending' && { completionTime: iso(finishedAt) }),
      },
    }),
    'started.json': JSON.stringify({
      timestamp: Math.floor(startedAt / 1000),
      repos: {
        [repo]:
          type === 'periodic'
            ? branch
            : [`${branch}:${base}`, ...pulls.map(({ number, sha }) => `${number}:${sha}`)].join(),
      },
      'repo-commit': pulls.length > 0 ? commit(`merge ${build}`) : base,
    }),
  };
  if (result !== 'running') {
    const cloned = result !== 'conflict' && result !== 'error';
    const outcome = { timestamp: Math.floor(finishedAt / 1000), passed: state === 'success' };
    files['finished.json'] = JSON.stringify({
      ...outcome,
      result: state === 'error' ? state : state.toUpperCase(),
      ...(cloned && { revision }),
    });
    files['build-log.txt'] =
      run.log ?? (cloned ? output.log : result === 'conflict' ? `# FAILED\n$ git merge\n${CONFLICT}` : null);
    files['artifacts/junit.xml'] = cloned ? output.junit : null;
    if (result === 'conflict')
      files['clone-records.json'] = JSON.stringify([{ refs, failed: true, commands: [{ output: CONFLICT }] }]);
  }
  const objects: BucketObjects = Object.entries({ ...files, ...run.files }).flatMap(([file, content]) =>
    content === null ? [] : [[`${path}/${file}`, content]],
  );
  if (type === 'presubmit') objects.push([`pr-logs/directory/${job}/${build}.txt`, `gs://${bucket}/${path}`]);

  /** The body of GitHub's `status` event. */
  const status = {
    sha: revision,
    name: repo,
    context: job,
    state: state === 'aborted' ? 'failure' : state,
    description,
    target_url: url,
    repository: { full_name: repo },
  };
  return { job, build, bucket, path, url, startedAt, finishedAt, base, pulls, objects, status };
}

/** Writes objects as a local copy of a bucket. */
export function writeObjects(folder: string, objects: BucketObjects) {
  for (const [name, content] of objects) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

/** The text of one of a run's files. */
export const fileOf = ({ path, objects }: ProwRun, file: string) => String(new Map(objects).get(`${path}/${file}`));
