import type { z } from 'zod';
import { type PresentedExplanation, shortName } from '../explain/present.js';
import { withoutFields } from '../explain/quoting.js';
import { isMessage, isOutcome, recordOf, referencesIn } from '../explain/record.js';
import type { flakeExplanation } from '../http/api/schemas/explanations.js';
import { groupBy } from '../model/group-by.js';
import { shortCommit } from '../model/links.js';
import { paragraphs, words } from '../model/phrases.js';
import { columns, indent, inert, paint, terminalWidth, wrap } from './terminal.js';

const MARGIN = 2;
const MARKS = { step: '>', failure: '!', 'clean-up': 'x', finding: '*' } as const;
const LEGEND = 'Timeline, in UTC (> step, ! failure, x start of clean-up, * cited)';

/** Of the fields that most lines have, always with the same value, only the first line's stay. */
function withoutConstantFields(texts: string[]): string[] {
  const fields = texts.map((text) => {
    const all = recordOf(text).fields;
    const objects = referencesIn(all).map(({ field }) => field);
    return all.filter((field) => !isMessage(field) && !isOutcome(field) && !objects.includes(field));
  });
  const repeats = [...groupBy(fields.flat(), ({ name }) => name).values()]
    .filter((same) => same.length > texts.length / 2 && same.every(({ value }) => value === same[0]?.value))
    .flatMap((same) => same.slice(1));
  return texts.map((text, index) =>
    withoutFields(text, fields[index]?.filter((field) => repeats.includes(field)) ?? []),
  );
}

/** What `flakehound explain` prints for a person, of one failure. */
export function explanationReport(title: string, explanation: PresentedExplanation): string {
  const { findings, timeline, window, namespaces, pods, predecessor, baselines, notes } = explanation;
  const width = terminalWidth() - MARGIN;
  const facts = [
    ['ran', window ? `${window.from.slice(0, 10)} ${window.from.slice(11, 19)}–${window.to.slice(11, 19)} UTC` : ''],
    ['namespace', namespaces.join(', ')],
    ...pods.map(({ name, node }) => ['pod', node ? `${name} on ${node}` : name]),
    ['after', predecessor ?? ''],
    ...baselines.map(({ job, build, path, isCompared }, index) => [
      `baseline ${index + 1}`,
      `${build ? `the passing run ${words(job, build)}` : path}${isCompared ? '' : ' (not compared)'}`,
    ]),
  ];
  const told = findings.map(({ kind, text, lines }) => {
    const cited = lines.map(
      ({ file, line, text, baseline }) =>
        `${paint('dim', inert(words(`${file}:${line}`, baseline !== undefined && `of baseline ${baseline}`)))}\n${indent(inert(text), MARGIN)}`,
    );
    return [paint('yellow', wrap(`${kind}: ${text}`, width)), ...cited.map((each) => indent(each, MARGIN))].join('\n');
  });
  const texts = withoutConstantFields(timeline.map(({ text }) => text));
  const rows = timeline.map(({ time, mark, file, line }, index) =>
    inert(`${time.slice(11, 23)} ${mark ? MARKS[mark] : ' '} ${shortName(file)}:${line}  ${texts[index]}`),
  );
  const body = paragraphs(
    paint('dim', columns(facts.filter(([, value]) => value))),
    ...(told.length > 0 ? told : ['No findings.']),
    rows.length > 0 && `${paint('dim', LEGEND)}\n${rows.join('\n')}`,
    notes.map((note) => wrap(note, width)).join('\n'),
  );
  return `${paint('bold', wrap(title))}\n${indent(body, MARGIN)}`;
}

/** What a flake's failures have in common, how it began and whose it is. */
export function historyReport(flake: z.output<typeof flakeExplanation>): string {
  const { title, recurring, predecessor, onset, formerNames, owners } = flake;
  const whyNot = flake.whyNone ?? flake.whyNotNewest;
  const facts = [
    ...recurring.map(({ text }) => ['recurs', text]),
    ['after', predecessor ? `${predecessor.name}, all ${predecessor.failures} times` : ''],
    ['onset', onset?.text ?? ''],
    ['commits', onset?.compareUrl ?? ''],
    ...(onset?.commits?.latest ?? []).map((commit) => ['', `${shortCommit(commit.id)} ${commit.title}`]),
    ...formerNames.map((name) => ['formerly', name]),
    ['owners', owners ? `${owners.names.join(', ')} (${owners.source})` : ''],
  ];
  const body = paragraphs(columns(facts.filter(([, value]) => value)), whyNot && wrap(whyNot));
  return `${paint('bold', wrap(title))}\n${indent(body, MARGIN)}`;
}
