// Whether `sync` files an issue that leads with the right finding, from a bucket that holds a real failed run and its passing runs.
//
//   npx tsx bench/explain-sync.ts CASE...
//
// A CASE is a folder with expected.json, failed/ and passed-N/. Its runs become periodic runs of one commit, the failed one second. The first finding
// of the issue is right if the line that it links to is decisive by expected.json. It exits with 1 if one is not.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { memoryForge } from '../src/demo/memory-forge.js';
import { memoryRepos } from '../src/demo/memory-repos.js';
import { plainText } from '../src/extract/clean-text.js';
import { HOUR } from '../src/model/time.js';
import { syncOnce } from '../src/tasks/sync.js';
import { REPO, testConfig, testContext } from '../test/support/context.js';
import { createTestDatabase, emptyDatabase } from '../test/support/database.js';
import { memoryBucket } from '../test/support/memory-bucket.js';
import { prowRun } from '../test/support/prow-runs.js';

const START = Date.parse('2026-12-31T10:00:00Z');

function runOf(folder: string) {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) =>
    statSync(join(folder, name)).isFile(),
  );
  const files = Object.fromEntries(
    names.map((name) => [name.replace(/\.gz$/, ''), gunzipSync(readFileSync(join(folder, name)))]),
  );
  const { 'started.json': _started, 'finished.json': _finished, ...logs } = files;
  const result = folder.endsWith('failed') ? 'failure' : 'success';
  const run = prowRun({
    base: 'a',
    result,
    startedAt: START + Number(/\d+$/.exec(folder) ?? 1.5) * HOUR,
    minutes: 1,
    files: logs,
  });
  return { ...run, result, log: plainText(String(logs['build-log.txt'])).split('\n') };
}

const database = await createTestDatabase();
for (const folder of process.argv.slice(2)) {
  await emptyDatabase(database.db);
  const { present = [], absent = [], control } = JSON.parse(readFileSync(join(folder, 'expected.json'), 'utf8'));
  const runs = readdirSync(folder).flatMap((name) => (name.endsWith('.json') ? [] : runOf(join(folder, name))));
  const bucket = memoryBucket();
  bucket.put(runs.flatMap(({ objects }) => objects));
  let time = Math.max(...runs.map(({ finishedAt }) => finishedAt)) + HOUR;
  // A second passes with each write, so that the writer need not pause.
  const tracker = memoryRepos(() => {
    time += 1000;
    return time;
  });
  const config = testConfig({ issues: { mode: 'file', min_failures: 1 } });
  const { errors } = await syncOnce(
    testContext({ db: database.db, bucket, config, forge: memoryForge(tracker), now: () => time }),
  );
  const body = tracker.issues(REPO)[0]?.body ?? '';
  const [lead = '', line, url = ''] =
    /^\*\*What the logs show\*\*:\n- .*?\(\[`[^`]*:(\d+)`\]\((\S+?)\)/m.exec(body) ?? [];
  const cited = runs.find(({ path }) => url.includes(path));
  const decisive: string[][] = cited?.result === 'success' ? absent : present;
  const isRight = control
    ? body !== '' && !lead
    : decisive.some((pieces) => pieces.every((piece) => cited?.log[Number(line) - 1].includes(piece)));
  console.log(
    `${isRight ? 'right' : 'WRONG'} ${basename(folder)}: ${lead.replace(/^.*\n- | \(\[.*/g, '') || (body ? 'no finding' : 'no issue')}`,
    ...errors,
  );
  if (!isRight) process.exitCode = 1;
}
await database.close();
