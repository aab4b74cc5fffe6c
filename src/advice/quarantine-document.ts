import { howToSkip, templateFor } from '../issues/spec-pattern.js';
import { groupBy } from '../model/group-by.js';
import { count, day, duration, minute, words } from '../model/phrases.js';
import { WINDOW_DAYS } from '../model/thresholds.js';
import type { AdviceDocument, Block, Inline, Text } from './document.js';
import { flakeLink, joined, listing, quote, quoteCode, reportedIn, text } from './document.js';
import type { Quarantine, QuarantineItem, QuarantineReason } from './quarantine.js';
import { EXEMPTIONS } from './skip-list.js';
import { describeApproval } from './work.js';

const LEFT_OUT_SHOWN = 100;

const REASONS: Record<QuarantineReason, string> = {
  unsupported: 'never passed',
  broken: 'broken on one platform',
  flaky: 'flaky',
};

const specOf = ({ name, flakeId }: { name: string; flakeId: string | null }): Inline =>
  flakeId === null ? quote(name) : flakeLink({ id: flakeId, title: name });

/** An approval is of a spec's flake and not of a job, so each is proposed once, with the jobs where it fails summed. */
function describeProposed(items: QuarantineItem[]): Block {
  const proposals = [...groupBy(items, ({ flakeId, name, reason }) => `${flakeId} ${reason} ${name}`).values()]
    .flatMap((ofSpec) => {
      const [latest] = ofSpec.toSorted((a, b) => b.lastFailure.startedAt - a.lastFailure.startedAt);
      const sum = (key: 'failures' | 'executions'): number => ofSpec.reduce((all, item) => all + item[key], 0);
      const jobs = ofSpec.map(({ job }) => job);
      return latest ? { ...latest, jobs, failures: sum('failures'), executions: sum('executions') } : [];
    })
    .sort((a, b) => b.prsBlocked - a.prsBlocked || b.minutesLost - a.minutesLost);
  // A job that cannot run a spec gets a rule of its own, so it is named.
  const where = ({ reason, jobs }: { reason: QuarantineReason; jobs: string[] }): Text =>
    reason === 'flaky' ? jobs.length > 1 && ` in ${jobs.length} jobs` : text` in ${joined(', ', jobs.map(quote))}`;
  return listing({ id: 'proposed', title: 'Proposed' }, proposals, {
    Spec: (item) => [
      specOf(item),
      item.declaredAt && text` at ${{ url: item.sourceUrl, label: quote(item.declaredAt) }}`,
    ],
    Why: ({ reason, jobs, failures, executions }) =>
      text`${REASONS[reason]}${where({ reason, jobs })}; ${executions > 0 ? `failed ${failures} of ${executions}` : 'has not run lately'}`,
    Cost: ({ prsBlocked, minutesLost }) =>
      `blocked ${count(prsBlocked, 'PR')} and cost ${duration(minutesLost)} in ${WINDOW_DAYS} days`,
    Latest: ({ lastFailure: run }) => text`last failed in ${{ run }}, ${minute(run.startedAt)} UTC`,
    Issue: reportedIn,
  });
}

function describeQuarantined({ quarantined, commands, skip }: Quarantine): Block {
  const skipped = quarantined.filter(({ runsBecause }) => runsBecause === null);
  const templates = new Set(skipped.map(({ declaredAt }) => templateFor(commands, declaredAt) ?? null));
  const rows = quarantined.map((spec) => [
    specOf(spec),
    describeApproval(spec),
    spec.flakeId !== null && reportedIn(spec),
    spec.runsBecause ? `Not skipped here. ${EXEMPTIONS[spec.runsBecause]}` : 'Skipped here.',
  ]);
  return {
    id: 'quarantined',
    title: 'Quarantined',
    blocks: [
      { headings: ['Spec', 'Approved', 'Issue', 'Here'], rows },
      { commands: [...templates].map((template) => howToSkip(skip, template)) },
    ],
  };
}

function summarise({ quarantined }: Quarantine, proposed: number): string {
  const skipped = quarantined.filter(({ runsBecause }) => runsBecause === null).length;
  const specs = (many: number): string => (many === 0 ? 'No spec is' : count(many, 'spec is', 'specs are'));
  const approved = `${specs(quarantined.length)} quarantined${skipped < quarantined.length ? `, ${skipped} of them skipped here` : ''}.`;
  return `${approved} ${specs(proposed)} proposed.`;
}

export function quarantineDocument(list: Quarantine): AdviceDocument {
  const { repo, branch, job, pull, hasRuns, label, leftOut, skipped } = list;
  const proposed = list.items.filter(({ approved }) => !approved);
  return {
    title: text`Specs to skip in ${repo}${branch && text`, for ${quote(branch)}`}${job !== null && text`, in ${quote(job)}`}${pull !== null && `, in PR ${pull}`}`,
    summary: [
      !hasRuns && text`No run of ${job === null ? repo : quote(job)} is known. `,
      summarise(list, new Set(proposed.map(({ name }) => name)).size),
    ],
    tone: 'plain',
    blocks: [
      describeQuarantined(list),
      proposed.length > 0 && {
        paragraph: text`A proposed spec is skipped only once someone gives its issue the label ${quoteCode(label)}, or adds a rule with ${quoteCode('quarantine: true')}.`,
      },
      describeProposed(proposed),
      listing({ id: 'left-out', title: 'Left out', total: leftOut.length }, leftOut.slice(0, LEFT_OUT_SHOWN), {
        Spec: specOf,
        Issue: ({ issue }) => issue && { issue },
        Why: ({ why }) => why,
      }),
      listing(
        { id: 'skipped', title: 'Skipped today', note: 'One whose issue is closed can probably run again.' },
        skipped,
        {
          Spec: specOf,
          Since: ({ since, ranBefore }) => words('since', day(since), !ranBefore && 'or earlier'),
          Issue: reportedIn,
        },
      ),
    ],
  };
}
