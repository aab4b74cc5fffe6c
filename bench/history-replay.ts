// Scores the plan on simulated CI histories, and replays each one day by day as `plan --at` does.
//
//   npx tsx bench/history-replay.ts TOOLS [--seeds 1-10] [--scale K] [--causes MODULE] [--hours 24]
//
// TOOLS is the folder of the scoring tools. Each seed is simulated and backfilled into a database of its own
// (PGlite, or TEST_DATABASE_URL). Precision and recall are those of the last moment, by the tools' own matching.
// "Own faults" counts the causes that lie in a PR's own change and were opened or held at any step.
// The exit status is 1 unless precision and recall are 1 and no own fault was opened.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import type { Context } from '../src/context.js';
import { githubForge } from '../src/github/forge.js';
import { HOUR } from '../src/model/time.js';
import { loadConfig } from '../src/node/config-file.js';
import { openSources } from '../src/node/open-bucket.js';
import { listFlakeFailures } from '../src/store/flakes/reports.js';
import { backfill } from '../src/tasks/backfill.js';
import { createLogger } from '../src/tasks/logger.js';
import { planRepo } from '../src/tasks/plan.js';
import { createTestDatabase } from '../test/support/database.js';

type Finding = { kind: string; cause: string; detail: string };

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    seeds: { type: 'string', default: '1-10' },
    scale: { type: 'string', default: '1' },
    hours: { type: 'string', default: '24' },
    causes: { type: 'string' },
  },
});
const tools = resolve(positionals[0] ?? '../shared/tools', 'history');
const load = (path: string) => import(pathToFileURL(path).href);
const { writeHistory } = await load(join(tools, 'lib/history.mjs'));
const { matchPlan } = await load(join(tools, 'lib/match.mjs'));
const { authorsFault, noFailure } = await load(join(tools, 'lib/expectations.mjs'));
const { causes } = await load(flags.causes ? resolve(flags.causes) : join(tools, 'causes.mjs'));
const ownFaults = new Set(
  causes.filter(({ expect }) => [authorsFault, noFailure].includes(expect)).map(({ name }) => name),
);

async function actionsAt(context: Context, at: number) {
  const { actions } = await planRepo(context, context.config.repos[0], at);
  return Promise.all(
    actions.map(async (action) => ({
      ...action,
      flake: { failures: await listFlakeFailures(context.db, action.flake.id, at) },
    })),
  );
}

async function replay(seed: number, folder: string) {
  const end = Date.now();
  const truth = await writeHistory({ out: folder, seed, scale: Number(flags.scale), end, causesModule: flags.causes });
  const strict = {
    causes: truth.causes.map((cause) => ({ ...cause, expect: ownFaults.has(cause.name) ? 'none' : 'either' })),
  };
  const config = await loadConfig(join(folder, 'flakehound.yaml'));
  const { db, close } = await createTestDatabase();
  try {
    const log = createLogger('error', console.error);
    const context = {
      config,
      env: {},
      db,
      sources: await openSources(config, {}),
      forge: githubForge({}),
      log,
      now: Date.now,
    };
    const start = Date.parse(truth.start);
    await backfill(context, { since: start });

    const final = await actionsAt(context, end);
    const opened = new Map<string, string>();
    for (let at = end; at > start + HOUR; at -= Number(flags.hours) * HOUR) {
      const actions = at === end ? final : await actionsAt(context, at);
      for (const { kind, cause, detail } of matchPlan(actions, strict).findings as Finding[]) {
        if (kind === 'false') opened.set(cause, `${Math.round((at - start) / HOUR)} hours in, ${detail}`);
      }
    }
    const { findings, precision, recall } = matchPlan(final, truth);
    for (const { kind, cause, detail } of findings as Finding[])
      console.error(`seed ${seed}: ${kind} ${cause}: ${detail}`);
    for (const [cause, detail] of opened) console.error(`seed ${seed}: opened ${cause}: ${detail}`);
    const wanted = truth.causes.filter(({ expect }) => expect === 'issue').length;
    return { runs: truth.runs, wanted, precision, recall, opened: opened.size };
  } finally {
    await close();
  }
}

console.log(
  '| Seed | Runs | Issues due | Precision | Recall | Own faults opened |\n| --- | --- | --- | --- | --- | --- |',
);
const [first, last = first] = flags.seeds.split('-').map(Number);
for (let seed = first; seed <= last; seed++) {
  const folder = mkdtempSync(join(tmpdir(), 'flakehound-replay-'));
  const { runs, wanted, precision, recall, opened } = await replay(seed, folder).finally(() =>
    rmSync(folder, { recursive: true }),
  );
  console.log(`| ${seed} | ${runs} | ${wanted} | ${precision.toFixed(3)} | ${recall.toFixed(3)} | ${opened} |`);
  if (precision < 1 || recall < 1 || opened > 0) process.exitCode = 1;
}
