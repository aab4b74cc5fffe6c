// The whole service on Node and in workerd: [TEST_DATABASE_URL=…] npx tsx bench/runtimes.ts [LOG [LARGE_FOLDER]]
//
// Webhook to issue: LOG, with no JUnit, is the log of two PRs' runs, which then pass on retest. A third PR fails a spec
// of its own three times. Each webhook is sent three times; the clock runs from the first until GitHub has an issue.
// A large run: LARGE_FOLDER's build-log.txt.gz and junit.xml.gz, each repeated to 200 MB or more, are one run's files.
// The clock runs from its webhook until it is ingested; the baseline only downloads both from the same loopback GCS.
// With SHOW_ISSUE=1, the issues are printed too.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { extractText } from '../src/extract/index.js';
import { HOUR } from '../src/model/time.js';
import { startFakeGcs } from '../test/support/fake-gcs.js';
import { startFakeGitHub } from '../test/support/fake-github.js';
import { type ProwRun, prowRun } from '../test/support/prow-runs.js';
import { RUNTIMES, until } from '../test/support/runtimes.js';
import { delivery, WEBHOOK_SECRET } from '../test/support/webhooks.js';

const [logFile = '../shared/corpus/public/kueue-prow-webhook-timeout/build-log.txt', large = '../shared/corpus/large'] =
  process.argv.slice(2);
const REPO = 'example-org/widget';
const CONFIG = `prow: { url: "https://prow.example.test", bucket: "gs://example-ci-logs" }
repos: [{ repo: ${REPO}, issues: { mode: file } }]`;

const log = readFileSync(logFile, 'utf8');
const [spec] = extractText(log).failures;
const hoursAgo = (hours: number) => Date.now() - hours * HOUR;
const story = [
  ...[9, 8, 7].map((hours) => prowRun({ pr: 3, startedAt: hoursAgo(hours), failed: ['Ledger adds up its rows'] })),
  ...[1, 2].map((pr) => prowRun({ pr, startedAt: hoursAgo(4), result: 'failure', log })),
  ...[1, 2].map((pr) => prowRun({ pr, startedAt: hoursAgo(2), passed: [spec.name] })),
];

function repeated(file: string, wrap = (text: string) => ['', text, '']) {
  const [before, body, after] = wrap(gunzipSync(readFileSync(join(large, file))).toString()).map((text) =>
    Buffer.from(text),
  );
  const parts = [before, ...Array(Math.ceil(200e6 / body.length)).fill(body), after];
  return { size: parts.reduce((sum, part) => sum + part.length, 0), chunks: () => parts };
}

const suitesOf = (xml: string) => xml.slice(xml.indexOf('<testsuite '), xml.lastIndexOf('</testsuites>'));
const largeRun = prowRun({ pr: 4, startedAt: hoursAgo(1), result: 'failure' });
const largeFiles = [
  [`${largeRun.path}/build-log.txt`, repeated('build-log.txt.gz')],
  [
    `${largeRun.path}/artifacts/junit.xml`,
    repeated('junit.xml.gz', (xml) => ['<testsuites>', suitesOf(xml), '</testsuites>']),
  ],
] as const;

async function seconds(work: () => Promise<unknown>) {
  const began = performance.now();
  await work();
  return `${((performance.now() - began) / 1000).toFixed(1)} s`;
}

const gcs = await startFakeGcs();
gcs.put([...story.flatMap(({ objects }) => objects), ...largeRun.objects, ...largeFiles]);
const download = await seconds(async () => {
  for (const [name] of largeFiles) {
    const response = await fetch(`${gcs.url}/storage/v1/b/example-ci-logs/o/${encodeURIComponent(name)}?alt=media`);
    await response.body?.pipeTo(new WritableStream());
  }
});

const megabytes = largeFiles.map(([, { size }]) => Math.round(size / 1e6)).join(' + ');
console.log(`| Runtime | Webhooks to issue | Issues | A run of ${megabytes} MB | Its failures | Download alone |`);
console.log('| --- | --- | --- | --- | --- | --- |');
for (const { runtime, start } of RUNTIMES) {
  const github = await startFakeGitHub();
  const service = await start(CONFIG, { ...github.env, GCS_ENDPOINT: gcs.url, GITHUB_WEBHOOK_SECRET: WEBHOOK_SECRET });
  const announce = (run: ProwRun) => fetch(`${service.url}/webhooks/github`, delivery('status', run.status));
  const toIssue = await seconds(async () => {
    for (const run of story.flatMap((run) => [run, run, run])) await announce(run);
    await until(() => github.issues(REPO).length > 0);
  });
  const { id } = await (await announce(largeRun)).json();
  const stored = async () => (await fetch(`${service.url}/v1/runs/${id}`)).json();
  const toIngest = await seconds(() => until(async () => (await stored()).state === 'ingested', 600_000));
  const { failed } = (await stored()).counts;
  console.log(`| ${runtime} | ${toIssue} | ${github.issues(REPO).length} | ${toIngest} | ${failed} | ${download} |`);
  if (process.env.SHOW_ISSUE) for (const { title, body } of github.issues(REPO)) console.error(`${title}\n\n${body}`);
  await service.close();
  await github.close();
}
await gcs.close();
