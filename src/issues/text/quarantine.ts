import { day, words } from '../../model/phrases.js';
import { QUARANTINE_ENDINGS } from '../../model/quarantine.js';
import { isSpec } from '../quarantine.js';
import { code } from './inert.js';
import type { TextOptions } from './options.js';
import type { Story } from './story.js';

export function describeQuarantine({ quarantine, sample }: Story, { repo }: TextOptions): string | null {
  if (!quarantine) return null;
  const { by, since, ended } = quarantine;
  if (sample.name === null || !isSpec(sample.name, sample.details?.framework))
    return ended ? null : '**Quarantine skips nothing here**, since it can skip only Ginkgo specs.';
  if (ended) return `**Quarantine ended** on ${day(ended.at)}: ${QUARANTINE_ENDINGS[ended.why]}.`;
  const approval = by === 'label' ? `the label ${code(repo.issues.quarantine_label)}` : 'a rule';
  const opening = `**${words('Quarantined', since !== null && `since ${day(since)}`)}**, by ${approval}`;
  if (by === 'job-rule') return `${opening}, on the jobs that the rule names.`;
  return words(
    `${opening}: it is on the skip list for PRs.`,
    'Merged code still runs it, and so does a PR that cites this issue. It leaves the list once a fix has held.',
  );
}
