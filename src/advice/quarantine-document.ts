import { howToSkip, skipPattern } from '../issues/spec-pattern.js';
import { groupBy } from '../model/group-by.js';
import { count, day, minute, words } from '../model/phrases.js';
import type { AdviceDocument, Block, Inline } from './document.js';
import { flakeLink, listing, quote, reportedIn, text } from './document.js';
import type { Quarantine, QuarantineItem, QuarantineReason } from './quarantine.js';

const LEFT_OUT_SHOWN = 100;

const REASONS: Record<QuarantineReason, string> = {
  unsupported: 'never passed on this job',
  broken: 'broken on this platform alone',
  flaky: 'flaky',
};

const specOf = ({ name, flakeId }: { name: string; flakeId: string | null }): Inline =>
  flakeId === null ? quote(name) : flakeLink({ id: flakeId, title: name });

function describeJob(job: string, items: QuarantineItem[], index: number, command: string | null): Block {
  const rows = items.map((item) => [
    [specOf(item), item.declaredAt && text` at ${{ url: item.sourceUrl, label: quote(item.declaredAt) }}`],
    `${REASONS[item.reason]}; ${item.executions > 0 ? `failed ${item.failures} of ${item.executions}` : 'has not run lately'}`,
    text`last failed in ${{ run: item.lastFailure }}, ${minute(item.lastFailure.startedAt)} UTC`,
    reportedIn(item),
  ]);
  return {
    id: `job-${index + 1}`,
    title: text`Worth skipping on ${quote(job)}`,
    blocks: [
      { headings: ['Spec', 'Why', 'Latest', 'Issue'], rows },
      { commands: [howToSkip(skipPattern(items), command)] },
    ],
  };
}

export function quarantineDocument(list: Quarantine): AdviceDocument {
  const { repo, branch, job, hasRuns, items, leftOut, skipped, ginkgoCommand } = list;
  const specs = new Set(items.map(({ name }) => name)).size;
  const found = specs === 0 ? 'No spec is' : count(specs, 'spec is', 'specs are');
  return {
    title: text`Specs to skip in ${repo}${branch && text`, for ${quote(branch)}`}`,
    summary: hasRuns ? `${found} worth skipping.` : text`No run of ${job === null ? repo : quote(job)} is known.`,
    tone: 'plain',
    blocks: [
      ...[...groupBy(items, (item) => item.job)].map(([name, ofJob], index) =>
        describeJob(name, ofJob, index, ginkgoCommand),
      ),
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
