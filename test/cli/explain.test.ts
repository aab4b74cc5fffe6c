import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { explanationReport } from '../../src/cli/explain-report.js';
import { explainFolder, explainUrl } from '../../src/cli/explain-run.js';
import { scratchFolder } from '../support/cli.js';
import { startFakeGcs } from '../support/fake-gcs.js';
import { prowRun, type RunDescription } from '../support/prow-runs.js';
import { SPEC, specLogs } from '../support/spec-logs.js';

const { spec, zap } = specLogs();
const FAILED = spec({ output: [zap(1.1, 'Queued', 'a')] });
const PASSED = spec({ output: [zap(1.1, 'Queued', 'a'), zap(1.2, 'Admitted', 'a')], to: 2, message: null });

test("a URL's baselines are found in its bucket: its retest, and other authors' green runs of the job", async () => {
  const gcs = await startFakeGcs();
  onTestFinished(() => gcs.close().finally(vi.unstubAllEnvs));
  vi.stubEnv('GCS_ENDPOINT', gcs.url);
  const passing = (run: RunDescription) => prowRun({ log: PASSED, ...run });
  const failing = (pr: number) => prowRun({ pr, log: FAILED, failed: [SPEC], files: { 'artifacts/junit.xml': null } });
  const [others, failed, retest] = [passing({ pr: 2 }), failing(1), passing({ pr: 1 })];
  for (const run of [others, failed, retest, failing(3), passing({ pr: 4, branch: 'release-1' })]) gcs.put(run.objects);

  const [{ baselines, findings }] = (await explainUrl(failed.url, 1e9)).failures;
  expect(baselines.map(({ build }) => build)).toEqual([retest.build, others.build]);
  expect(findings[0].text).toBe('Both passing runs log `Admitted` for `a` in this step. This run never does.');
  expect(findings[0].lines[0].url).toContain(`${retest.path}/build-log.txt`);
});

test('a folder is compared with the folders given, and one that holds no run is refused by name', async () => {
  const { path, remove } = scratchFolder();
  onTestFinished(remove);
  for (const [name, log] of Object.entries({ failed: FAILED, passed: PASSED })) {
    mkdirSync(join(path, name));
    writeFileSync(join(path, name, 'build-log.txt'), log);
  }
  const explain = (baseline: string) => explainFolder(join(path, 'failed'), 1e9, [join(path, baseline)]);
  const [failure] = (await explain('passed')).failures;
  expect(explanationReport(SPEC, failure)).toMatch(
    /missing: The passing run logs[\s\S]*build-log.txt:\d+ of baseline 1/,
  );
  await expect(explain('.')).rejects.toThrow('it has no build-log.txt');
  await expect(explain('absent')).rejects.toThrow(/absent: there is no such folder/);
});

test('a timeline gives a field that never changes only once', () => {
  const timeline = [1, 2, 3].map((line) => ({
    ...{ time: '2026-05-22T10:00:00.000Z', mark: null, file: 'build-log.txt', line },
    text: `INFO\tQueued\t{"replica-role": "standalone", "workload": "team/a", "attempt": ${line}}`,
  }));
  const printed = explanationReport(SPEC, {
    findings: [],
    timeline,
    namespaces: [],
    pods: [],
    baselines: [],
    notes: [],
  });
  expect([/standalone/g, /team\/a/g, /attempt/g].map((field) => printed.match(field)?.length)).toEqual([1, 3, 3]);
});
