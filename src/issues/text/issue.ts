import type { FlakeReport } from '../../model/flake.js';
import type { IssueText } from '../../model/issue.js';
import { lines, paragraphs, words } from '../../model/phrases.js';
import { flakeMarker } from '../marker.js';
import { dashboardLink } from './citations.js';
import { describeEvidence } from './evidence.js';
import { describeMessage } from './excerpt.js';
import { describeFindings, describeTimeline } from './findings.js';
import { describeNotes } from './notes.js';
import type { TextOptions } from './options.js';
import { withQuarantine } from './quarantine.js';
import { describeReproduction } from './reproduce.js';
import { storyOf } from './story.js';
import { describeSubject } from './subject.js';
import { titleOf } from './title.js';

/** The families that Prow's `label` plugin gives a command of their own. */
const LABEL_FAMILY = /^(area|committee|kind|language|priority|sig|triage|wg)\/(.+)$/;

/** The Prow commands that set these labels, and take off the `stale` ones. */
export function labelCommands(labels: string[], stale: string[] = []): string {
  const command = (label: string): string => (LABEL_FAMILY.test(label) ? label.replace('/', ' ') : `label ${label}`);
  return lines(...labels.map((label) => `/${command(label)}`), ...stale.map((label) => `/remove-${command(label)}`));
}

const section = (heading: string, text: string): string => `**${heading}**:\n${text}`;

/** A pure function of the evidence: not even the time of judging shows, so an unchanged flake needs no edit. */
export function renderIssue(report: FlakeReport, options: TextOptions): IssueText {
  const story = storyOf(report);
  const { headings, labels, broken_labels } = options.repo.issues;
  const footer = words(
    'Flakehound keeps these figures current and leaves your edits alone.',
    dashboardLink('Full message and history', `/flakes/${report.id}`, options),
    'Already tracked? Close this as a duplicate. Not wanted? Close it as not planned.',
  );
  const body = paragraphs(
    lines(
      flakeMarker(report.id),
      paragraphs(describeFindings(story, options), section(headings.test, describeSubject(story, options))),
    ),
    section(headings.runs, describeEvidence(story, options)),
    describeReproduction(story, options),
    section(headings.message, describeMessage(story, options)),
    describeTimeline(story, options),
    section(headings.notes, describeNotes(story, options)),
    options.labelCommands && labelCommands(story.breakage ? broken_labels : labels),
    `<sub>${footer}</sub>`,
  );
  return { title: titleOf(story, options), body: withQuarantine(body, report, options) };
}
