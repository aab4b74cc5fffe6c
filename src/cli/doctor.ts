import { Command } from 'commander';
import { readEnvironment } from '../config/environment.js';
import { count } from '../model/phrases.js';
import { loadConfig } from '../node/config-file.js';
import { openDatabase } from '../node/database.js';
import { pendingMigrations } from '../node/migrations.js';
import { openBucket } from '../node/open-bucket.js';
import type { Diagnostic } from '../tasks/doctor/findings.js';
import { examine, type Section } from '../tasks/doctor/index.js';
import { indent, inert, paint, type Style } from './terminal.js';

const STYLES: Record<Diagnostic['status'], Style> = { ok: 'green', note: 'yellow', failed: 'red' };
const STATUS_WIDTH = 8;

function describeFinding({ status, what, mend }: Diagnostic): string {
  const text = indent(inert(mend ? `${what}\n→ ${mend}` : what), STATUS_WIDTH).trimStart();
  return paint(STYLES[status], status.padEnd(STATUS_WIDTH)) + text;
}

function describeSection({ area, findings }: Section): string {
  return `${paint('bold', area)}\n${indent(findings.map(describeFinding).join('\n'), 2)}`;
}

function summarize(checks: Diagnostic[]): string {
  const [failures = 0, notes = 0] = ['failed', 'note'].map(
    (wanted) => checks.filter(({ status }) => status === wanted).length,
  );
  if (failures > 0) return `${count(failures, 'check')} failed.`;
  return notes === 0
    ? 'No check failed.'
    : `No check failed, but read the ${count(notes, 'note')}: not all could be confirmed.`;
}

export const command = new Command('doctor')
  .description('check the configuration, bucket, jobs, database, secrets and GitHub, and say how to mend each')
  .option('--json', 'print JSON')
  .action(async () => {
    const { config: file, json } = command.optsWithGlobals<{ config?: string; json?: boolean }>();
    const env = readEnvironment(process.env);
    const sections = examine({
      env,
      now: Date.now(),
      loadConfig: () => loadConfig(file),
      openBucket: (config) => openBucket(config, env),
      openDatabase: () => openDatabase(env),
      pendingMigrations,
    });
    const checks: (Diagnostic & Pick<Section, 'area'>)[] = [];
    for await (const section of sections) {
      if (!json) console.log(describeSection(section));
      checks.push(...section.findings.map((finding) => ({ area: section.area, ...finding })));
    }
    const failures = checks.filter(({ status }) => status === 'failed').length;
    if (json) console.log(JSON.stringify({ ok: failures === 0, checks }, null, 2));
    else console.log(`\n${summarize(checks)}`);
    if (failures > 0) process.exitCode = 1;
  });
