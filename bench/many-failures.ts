// The heap that one run with 100,000 failures needs: TEST_DATABASE_URL=… npx tsx bench/many-failures.ts
//
// Each shape is ingested by a process of its own, whose heap is capped at 100 MB: a Worker has 128 MB in all.
// The files are generated as they are read. A run with ten failures is the baseline.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { failures, runs } from '../src/store/schema/runs.js';
import { ingestRun } from '../src/tasks/ingest.js';
import { acceptRun } from '../src/tasks/intake.js';
import { testContext } from '../test/support/context.js';
import { createTestDatabase, onRealPostgres } from '../test/support/database.js';
import { memoryBucket } from '../test/support/memory-bucket.js';
import { prowRun } from '../test/support/prow-runs.js';

const word = (number: number) => number.toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'[Number(digit)]);
const error = (number: number) => `the ${word(number)} berth is taken${' by another ferry'.repeat(20)}`;

function* junit(from: number, count: number) {
  yield '<testsuite name="dock">';
  for (let at = from; at < from + count; at++) {
    yield `<testcase classname="Dock" name="berths${word(at)}"><failure message="${error(at)}"/></testcase>`;
  }
  yield '</testsuite>';
}

function* goLog(count: number) {
  for (let at = 0; at < count; at++) yield `--- FAIL: Test${word(at)} (0.00s)\n    dock_test.go:${at}: ${error(at)}\n`;
  yield 'FAIL\nFAIL\texample.test/dock\t1.000s\n';
}

const SHAPES: Record<string, Record<string, () => Iterable<string>>> = {
  'Ten failures': { 'artifacts/junit.xml': () => junit(0, 10) },
  'One JUnit file': { 'artifacts/junit.xml': () => junit(0, 100_000) },
  '100 JUnit files': Object.fromEntries(
    Array.from({ length: 100 }, (_, at) => [`artifacts/junit-${at}.xml`, () => junit(at * 1000, 1000)]),
  ),
  'Four JUnit files': Object.fromEntries(
    Array.from({ length: 4 }, (_, at) => [`artifacts/junit-${at}.xml`, () => junit(at * 25_000, 25_000)]),
  ),
  'A Go log': { 'build-log.txt': () => goLog(100_000) },
};

async function ingest(shape: string): Promise<void> {
  const files = SHAPES[shape];
  const run = prowRun({ result: 'failure', files: Object.fromEntries(Object.keys(files).map((name) => [name, ''])) });
  const listed = memoryBucket();
  listed.put(run.objects);
  async function* bytesOf(pieces: Iterable<string>) {
    for (const piece of pieces) yield Buffer.from(piece);
  }
  const open = async (name: string) => {
    const generate = files[name.slice(run.path.length + 1)];
    return generate ? bytesOf(generate()) : listed.open(name);
  };
  const { db, close } = await createTestDatabase();
  const context = testContext({ db, bucket: { ...listed, open } });
  const before = process.cpuUsage();
  const { outcome } = await ingestRun(context, (await acceptRun(context, run.url)).id);
  const [{ incomplete }] = await db.select().from(runs);
  const cells = [shape, `${outcome}${incomplete ? ' in part' : ''}`, await db.$count(failures)];
  console.log(`| ${cells.join(' | ')} | ${(process.cpuUsage(before).user / 1e6).toFixed(1)} s |`);
  await close();
}

if (!onRealPostgres) throw new Error('set TEST_DATABASE_URL to a PostgreSQL server');
if (process.argv[2]) await ingest(process.argv[2]);
else {
  console.log('| Run | Outcome | Failures stored | CPU |\n| --- | --- | ---: | ---: |');
  for (const shape of Object.keys(SHAPES)) {
    const flags = [...process.execArgv, '--max-old-space-size=100', fileURLToPath(import.meta.url), shape];
    const { status } = spawnSync(process.execPath, flags, { stdio: ['ignore', 'inherit', 'ignore'] });
    if (status !== 0) console.log(`| ${shape} | the process failed | | |`);
  }
}
