import { onsetInWords, onsetToShow } from '../../explain/history/onset.js';
import { particularOwners } from '../../explain/history/owners.js';
import { isQuotable, outlineOf, recurrencesOf, steadyPredecessor } from '../../explain/history/recurrence.js';
import { runOf, shortName } from '../../explain/present.js';
import { abridged } from '../../explain/quoting.js';
import {
  type ExplainedFailure,
  FINDING_KINDS,
  type Finding,
  type Owners,
  type TimelineEntry,
} from '../../model/explanation.js';
import { firstOfEach } from '../../model/group-by.js';
import { compareUrl, encodePath } from '../../model/links.js';
import { bullets, count, lines, listOf, minute, type Part, paragraphs, words } from '../../model/phrases.js';
import { sourceOf } from '../../model/source.js';
import { isCorroborated, mostTrustedFirst } from '../../model/witness.js';
import { runLink } from './citations.js';
import { clean, code, cut, fence, link } from './inert.js';
import type { TextOptions } from './options.js';
import type { Story } from './story.js';
import { MAX_NAME_LENGTH } from './subject.js';

const MAX_FINDINGS = 3;
const MAX_TIMELINE = 24;
const MAX_LINE = 180;
const MAX_OWNERS = 6;
const MARKS = { step: '>', failure: '!', 'clean-up': 'x', finding: '*' } as const;
/** Our own words. Anything else in a finding is set as code, whatever its place. */
const PLAIN = /^(?:[A-Za-z\d ,;'-]|[.:](?![A-Za-z/]))*$/;

type Quoted = { failure: ExplainedFailure; finding: Finding };

/** Merged code first, and then the run whose error the issue shows, so that its pods and namespaces are the same throughout. */
function witnesses({ explanation, sample }: Story, { quoteLogs }: TextOptions): ExplainedFailure[] {
  const worth = ({ run }: ExplainedFailure): number =>
    (run.pulls.length === 0 ? 2 : 0) + Number(run.id === sample.run.id);
  return mostTrustedFirst(quoteLogs ? (explanation?.failures ?? []) : []).sort((a, b) => worth(b) - worth(a));
}

/** One of each kind: what most often comes first in a failure, then what recurs. The shape of the assertion comes last,
 * and the lines that a pause kept away go without saying. */
function quotedOf(failures: ExplainedFailure[]): Quoted[] {
  const { shown } = outlineOf({ failures, background: null });
  const weight = ({ kind, gist }: Finding): number => {
    const places = shown.map(({ findings }) => findings.findIndex((each) => each.gist === gist));
    return kind === 'assertion'
      ? 0
      : places.reduce((sum, place) => sum + (place === 0 ? shown.length : Number(place > 0)), 0);
  };
  const rank = ({ kind }: Finding): number => FINDING_KINDS.indexOf(kind);
  const ranked = failures
    .flatMap((failure) => failure.explanation.findings.map((finding) => ({ failure, finding })))
    .filter(({ finding }) => isQuotable(finding, shown))
    .sort((a, b) => weight(b.finding) - weight(a.finding) || rank(a.finding) - rank(b.finding));
  return firstOfEach(ranked, ({ finding }) => finding.kind)
    .filter(({ finding }, _, [lead]) => finding.kind !== 'missing' || lead?.finding.kind !== 'slow')
    .slice(0, MAX_FINDINGS);
}

function sentence(text: string): string {
  return text
    .split('`')
    .map((part, index) => (index % 2 === 0 && PLAIN.test(part) ? part : code(part)))
    .join('');
}

/** The issue's first lines. */
export function describeFindings(story: Story, options: TextOptions): Part {
  return listFindings(witnesses(story, options), options);
}

export function listFindings(failures: ExplainedFailure[], options: TextOptions): Part {
  const isOfSeveralTests = new Set(failures.map(({ name }) => name)).size > 1;
  const items = quotedOf(failures).map(({ failure: { name, run, explanation }, finding: { gist, text, lines } }) => {
    const [cited] = lines;
    const url = cited && sourceOf(options.sources, run).fileUrl(runOf(run, explanation, cited), cited.file);
    const place = cited && link(code(`${shortName(cited.file)}:${cited.line}`, 100), url ?? null);
    const source = words(
      place && `${place} of${cited.baseline ? ' a passing run, against' : ''}`,
      runLink(run, options, `the run of ${minute(run.startedAt)}`),
      isOfSeveralTests && name && `of ${code(name, MAX_NAME_LENGTH)}`,
    );
    const recurring = recurrencesOf(failures.filter((failure) => failure.name === name));
    return words(sentence(text), `(${source})`, recurring.find((each) => each.gist === gist)?.text);
  });
  return items.length > 0 && lines('**What the logs show**:', bullets(items));
}

/** The marked lines, and then those nearest to the failure. */
function shortened(timeline: TimelineEntry[], failedAt: number): TimelineEntry[] {
  const order = [null, 'step', 'finding', 'clean-up', 'failure'];
  const kept = timeline
    .toSorted(
      (a, b) =>
        order.indexOf(b.mark) - order.indexOf(a.mark) || Math.abs(a.time - failedAt) - Math.abs(b.time - failedAt),
    )
    .slice(0, MAX_TIMELINE);
  return timeline.filter((entry) => kept.includes(entry));
}

/** Whether the line is the failure's own, or repeats the quoted message. That may be another run's, with other figures. */
function isOfMessage(line: string, message: string): boolean {
  const withoutFigures = (text: string): string => text.replace(/\d+/g, '0');
  const said = line.trim().replace(/^\S+\.go:\d+: /, '');
  return said.startsWith('[FAILED]') || withoutFigures(message).includes(withoutFigures(said.slice(0, 60)));
}

/** Of merged code only, since nothing can bear an excerpt out. It leaves out what the quoted message has. */
function describeExcerpt({ sample }: Story, failures: ExplainedFailure[]): Part {
  const [failure] = failures.filter(({ run, name }) => run.pulls.length === 0 && name === sample.name);
  const rows = (failure?.explanation.findings.find(({ kind }) => kind === 'excerpt')?.lines ?? [])
    .filter(({ text }) => !isOfMessage(text, sample.message))
    .sort((a, b) => a.line - b.line)
    .map(({ line, text }) => `${line}: ${abridged(text, MAX_LINE)}`);
  if (!failure || rows.length === 0) return null;
  return paragraphs(
    `<details><summary>Excerpt of the run of ${minute(failure.run.startedAt)}</summary>`,
    'Lines that read like trouble, or came last. They may have nothing to do with the cause.',
    fence('text', rows.join('\n')),
    '</details>',
  );
}

/** Folded. It is that of the first finding's run, or else of merged code. A test that has none gets an excerpt. */
export function describeTimeline(story: Story, options: TextOptions): Part {
  const failures = witnesses(story, options);
  const tellsMore = ({ explanation }: ExplainedFailure): boolean =>
    explanation.timeline.some(({ mark }) => mark === null || mark === 'finding');
  const candidates = [
    ...quotedOf(failures).map(({ failure }) => failure),
    ...failures.filter(({ run }) => run.pulls.length === 0),
  ];
  const failure = candidates.find(tellsMore);
  if (!failure) return describeExcerpt(story, failures);
  const { timeline, window } = failure.explanation;
  const rows = shortened(timeline, window?.to ?? 0).map(({ time, mark, file, text }) => {
    const said = abridged(text, MAX_LINE).replace(/^.{0,80}?\.go:\d+\]? (?!@)/, (caller) =>
      mark === 'failure' ? caller : '',
    );
    const writer = shortName(file)
      .replace(/^[^/]+\/([^/]+)\/\d+\.log.*$/, '$1')
      .replace(/^.*\/|\.(?:log|txt)$/g, '');
    return `${new Date(time).toISOString().slice(11, 23)} ${mark ? MARKS[mark] : ' '} ${cut(clean(writer), 60)}: ${said}`;
  });
  return paragraphs(
    `<details><summary>Timeline of the run of ${minute(failure.run.startedAt)}</summary>`,
    'In UTC. `>` is a step, `!` the failure, `x` the start of clean-up, and `*` a line that a finding cites.',
    fence('text', rows.join('\n')),
    '</details>',
  );
}

function describeOwners(owners: Owners, { repo }: TextOptions): string | null {
  const [{ source }, names] = [owners, particularOwners(owners)];
  if (names.length === 0) return null;
  // A link to a profile notifies nobody.
  const named = names.map((name) => {
    const url = `https://github.com/${name.includes('/') ? `orgs/${name.replace('/', '/teams/')}` : name}`;
    return repo.explain.mention_owners ? `@${name}` : link(code(name), url);
  });
  return `Its file's ${link(code(source), `https://github.com/${repo.repo}/blob/HEAD/${encodePath(source)}`)}: ${listOf(named, MAX_OWNERS)}.`;
}

/** Leads from the flake's history, for the issue's notes. */
export function describeBackground(story: Story, options: TextOptions): Part[] {
  if (story.subject === 'job' || story.subject === 'shared') return [];
  const { formerNames = [], owners } = story.explanation?.background ?? {};
  const onset = onsetToShow(story.judgement, story.explanation?.background);
  const failures = witnesses(story, options).filter(
    ({ name, explanation }) => name === story.sample.name && explanation.predecessor,
  );
  const before = isCorroborated(failures.map(({ run }) => run)) && steadyPredecessor(failures);
  const range = onset?.range && compareUrl(story.repo, onset.range);
  const commits = onset?.commits ? count(onset.commits.total, 'commit') : 'the commits';
  return [
    before &&
      `Ran just before it in ${before.failures === 2 ? 'both' : `all ${before.failures}`} failures that show the order: ${code(before.name, MAX_NAME_LENGTH)}.`,
    onset && words(onsetInWords(onset), range && `See ${link(commits, range)} since the last base on which it passed.`),
    formerNames.length > 0 &&
      `It seems to have been renamed from ${listOf(
        formerNames.map((name) => code(name, MAX_NAME_LENGTH)),
        2,
      )}.`,
    owners && options.quoteLogs && describeOwners(owners, options),
  ];
}
