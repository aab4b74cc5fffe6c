import type { FlakeReport } from '../../model/flake.js';
import { day, words } from '../../model/phrases.js';
import { QUARANTINE_ENDINGS } from '../../model/quarantine.js';
import { isSpec } from '../quarantine.js';
import { code } from './inert.js';
import type { TextOptions } from './options.js';

/** A log's lines are indented, so none can pass for this one. */
export const QUARANTINE_LINE = /^\*\*Quarantine.*\n{0,2}/m;

export const hasSpec = ({ samples }: FlakeReport): boolean =>
  samples.some(({ name, details }) => name !== null && isSpec(name, details?.framework));

function describeQuarantine(report: FlakeReport, { repo }: TextOptions): string | null {
  const { quarantine } = report;
  if (!quarantine) return null;
  const { by, since, ended } = quarantine;
  if (!hasSpec(report)) return ended ? null : '**Quarantine skips nothing here**, since it can skip only Ginkgo specs.';
  if (ended) return `**Quarantine ended** on ${day(ended.at)}: ${QUARANTINE_ENDINGS[ended.why]}.`;
  const approval = by === 'label' ? `the label ${code(repo.issues.quarantine_label)}` : 'a rule';
  const opening = `**${words('Quarantined', since !== null && `since ${day(since)}`)}**, by ${approval}`;
  if (by === 'job-rule') return `${opening}, on the jobs that the rule names.`;
  return words(
    `${opening}: it is on the skip list for PRs.`,
    'Merged code still runs it, and so does a PR that cites this issue. It leaves the list once a fix has held.',
  );
}

/** Our issue's body or our comment, with how its quarantine stands now as the first thing that it shows. */
export function withQuarantine(body: string, report: FlakeReport, options: TextOptions): string {
  const line = describeQuarantine(report, options);
  const rest = body.replace(QUARANTINE_LINE, '');
  return line ? rest.replace(/^(?:<!--.*-->\n)?/, (marker) => `${marker}${line}\n\n`) : rest;
}
