import type { Child, FC } from 'hono/jsx';
import type { Tone } from '../../advice/document.js';
import type { FixOutcome } from '../../issues/fix.js';
import type { Attribution, Occurrence, Rate } from '../../model/judgement.js';
import type { RunRef } from '../../model/run.js';
import { linksOf, sourceOf } from '../../model/source.js';
import { count, dateAndTime, number, percent } from './format.js';
import { Badge } from './parts/basics.js';
import { RunLink, TestedCode } from './parts/runs.js';
import { Table } from './parts/table.js';
import { runPath } from './paths.js';
import { useService } from './render.js';

function reasonOf({ proof, missing }: Occurrence): Child {
  if (!proof) return missing;
  if (proof.kind === 'retry') return 'It passed on a retry in the same run.';
  if (proof.kind === 'spread') return `It has struck ${proof.witnesses} unrelated changes.`;
  if (proof.kind === 'retest') {
    return (
      <>
        The same commit <a href={runPath(proof.pass.id)}>passed</a>
        {proof.sameBase ? ' on the same base.' : ' later, on a newer base.'}
      </>
    );
  }
  return (
    <>
      Merged code, which passed <a href={runPath(proof.before.id)}>before</a> and{' '}
      <a href={runPath(proof.after.id)}>after</a>.
    </>
  );
}

const BADGES: Record<Attribution, [name: string, tone: Tone]> = {
  proven: ['proven', 'warn'],
  breakage: ['breakage', 'bad'],
  own: ['points at its PR', 'plain'],
  unproven: ['unproven', 'plain'],
};

type EvidenceProps = { repo: string; occurrences: Occurrence[]; fix: FixOutcome | null };

function relationTo(fix: FixOutcome, run: RunRef): string | null {
  if (fix.failedWithFix.some(({ id }) => id === run.id)) return 'has the fix';
  if (run.startedAt < fix.at) return 'before the fix';
  return run.branch !== null && fix.needsBackport.includes(run.branch) ? 'lacks the fix' : null;
}

const EvidenceTable: FC<EvidenceProps> = ({ repo, occurrences, fix }) => {
  const { sources } = useService();
  return (
    <Table
      rows={occurrences}
      columns={[
        {
          heading: 'Failed run',
          kind: 'wide',
          cell: ({ run }) => (
            <>
              <RunLink run={run} />
              {fix && relationTo(fix, run) && <span class="tag">{relationTo(fix, run)}</span>}
              <p class="muted">
                {dateAndTime(run.startedAt)}, <TestedCode repo={repo} run={run} />
              </p>
            </>
          ),
        },
        {
          heading: 'Standing',
          cell: ({ attribution }) => <Badge tone={BADGES[attribution][1]}>{BADGES[attribution][0]}</Badge>,
        },
        { heading: 'Why', cell: (occurrence) => <p>{reasonOf(occurrence)}</p> },
        {
          heading: 'In CI',
          kind: 'short',
          cell: ({ run }) => <a href={linksOf(sources, run).page}>{sourceOf(sources, run).viewer}</a>,
        },
      ]}
    />
  );
};

const EVIDENCE_OPEN = 8;

export const Evidence: FC<EvidenceProps> = ({ repo, occurrences, fix }) => (
  <>
    <EvidenceTable repo={repo} fix={fix} occurrences={occurrences.slice(0, EVIDENCE_OPEN)} />
    {occurrences.length > EVIDENCE_OPEN && (
      <details>
        <summary>{count(occurrences.length - EVIDENCE_OPEN, 'earlier failure')}</summary>
        <EvidenceTable repo={repo} fix={fix} occurrences={occurrences.slice(EVIDENCE_OPEN)} />
      </details>
    )}
  </>
);

export function interval({ low, high }: Rate): string {
  return `${percent(low)} to ${percent(high)}`;
}

export const Rates: FC<{ of: string; rows: { name: Child; rate: Rate }[] }> = ({ of, rows }) => (
  <Table
    rows={rows}
    columns={[
      { heading: of, kind: 'wide', cell: ({ name }) => name },
      {
        heading: 'Failed',
        kind: 'number',
        cell: ({ rate }) => `${number(rate.failures)} of ${number(rate.executions)}`,
      },
      { heading: 'Rate', kind: 'number', cell: ({ rate }) => <b>{percent(rate.rate)}</b> },
      { heading: '95% interval', kind: 'number', cell: ({ rate }) => <span class="muted">{interval(rate)}</span> },
    ]}
  />
);
